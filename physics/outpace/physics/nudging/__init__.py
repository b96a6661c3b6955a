"""Relaxation towards a series of analyses."""
