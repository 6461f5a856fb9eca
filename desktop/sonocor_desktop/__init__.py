"""Sonocor's window. Every number that it shows comes from the engine."""
