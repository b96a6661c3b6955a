"""The `outpace` command."""
