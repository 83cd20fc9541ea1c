"""Segmenting from a user's rectangle and strokes."""
