"""Restarts: FV3's own format, read and written, and Pace's, read."""
