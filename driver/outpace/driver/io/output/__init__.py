"""Output: our own streams, and Pace's file layouts."""
