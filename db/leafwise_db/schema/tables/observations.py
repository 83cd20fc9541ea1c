"""Trees that people chose to put on record."""
