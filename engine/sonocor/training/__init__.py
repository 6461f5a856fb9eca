"""Data sets, simulators, training and validation."""
