"""Trees that people put on record: their review, their map, their export, and what they show."""
