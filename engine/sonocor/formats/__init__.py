"""File readers, one a format."""
