"""What a run writes and reads back: streams and restarts."""
