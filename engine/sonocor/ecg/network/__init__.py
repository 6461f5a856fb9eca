"""The default ECG analyser: a network that finds beats, then one that reads them in context."""
