"""Sonocor's engine: ECG, carotid Doppler and plaque analysis, with no Qt in it."""

__version__ = "0.1.0"

NOT_A_DEVICE = "Sonocor is not a certified medical device. A clinician must check every result."
