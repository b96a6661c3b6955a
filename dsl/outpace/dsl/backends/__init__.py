"""The executors, each of which builds stencils and runs programs in its own way."""
