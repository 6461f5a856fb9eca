"""The carotid duplex worksheet: both sides of one visit, and their stenosis grades."""

from sonocor.doppler.duplex.modality import MODALITY

__all__ = ["MODALITY"]
