"""The time loop, with its checks and its reports."""
