"""The Doppler workspace."""
