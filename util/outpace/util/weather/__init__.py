"""Analyses and forecasts from weather centres: reading them, and their air at any points."""
