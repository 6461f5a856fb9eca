"""From results to figures to PDF."""
