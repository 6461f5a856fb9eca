"""Sorting images into the classes of a labelled library."""
