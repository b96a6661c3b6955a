"""The FV3 dynamical core. Start at `dynamical_core.DynamicalCore`."""
