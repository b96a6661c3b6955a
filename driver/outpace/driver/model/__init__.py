"""The model: its grid, state, step and variables. It knows no files."""
