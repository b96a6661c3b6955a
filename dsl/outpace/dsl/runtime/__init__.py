"""Memory, operations and the programs made of them."""
