"""The plaque workspace."""
