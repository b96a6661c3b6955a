"""From GTScript to our own IR, and what can be learnt from that."""
