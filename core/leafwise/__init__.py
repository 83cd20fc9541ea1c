"""Leaf identification: images in, answers out."""
