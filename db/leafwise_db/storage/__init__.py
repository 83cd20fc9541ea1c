"""The photo store."""
