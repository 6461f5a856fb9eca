"""Beat and rhythm analysis of an ECG, and its review."""
