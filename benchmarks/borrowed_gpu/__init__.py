"""Check and time the cuda backend on a machine that has a GPU, but no network. See docs/gpu.md."""
