"""Pace's utility API, on top of the rest of this package."""
