"""Scores of a forecast against analyses: `outpace verify`."""
