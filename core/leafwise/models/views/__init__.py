"""The pictures that a network is shown of a photo."""
