"""Diagnostic output, in Pace's file layouts."""
