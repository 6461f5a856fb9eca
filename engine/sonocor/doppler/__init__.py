"""Velocity measurement from Doppler sound or a picture of its spectrum."""
