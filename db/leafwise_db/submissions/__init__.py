"""What users send: photos to identify, and leaves to contribute."""
