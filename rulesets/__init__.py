"""Rule sets for common kinds of record."""
