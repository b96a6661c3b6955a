"""Pace's driver API, configuration keys and file layouts."""
