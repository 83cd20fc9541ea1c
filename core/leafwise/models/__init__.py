"""What turns a photo into a descriptor."""
