"""The idealised forcing of Held and Suarez (1994)."""
