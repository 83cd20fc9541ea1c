"""The phone app and the console."""
