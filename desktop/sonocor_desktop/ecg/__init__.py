"""The ECG workspace: a Holter review station."""
