"""The default segmenter, which needs no help from the user."""
