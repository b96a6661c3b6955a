"""Pace's configuration keys and files, translated into and out of ours."""
