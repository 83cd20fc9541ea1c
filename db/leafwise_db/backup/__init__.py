"""Saving an install to one file, and restoring it."""
