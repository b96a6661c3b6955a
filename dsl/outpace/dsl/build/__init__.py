"""The cache of lowered and compiled stencils, and the tools that fill it."""
