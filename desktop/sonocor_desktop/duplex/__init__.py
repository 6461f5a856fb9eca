"""The carotid duplex worksheet."""
