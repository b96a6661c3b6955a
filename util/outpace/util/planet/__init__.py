"""The planet, its air and its water."""
