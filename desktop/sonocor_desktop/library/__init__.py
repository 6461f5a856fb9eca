"""The Image library page."""
