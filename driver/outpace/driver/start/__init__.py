"""Where a run starts from: an idealised case, a restart or a state of the user's."""
