"""The state of a Leafwise service, and each transition of it."""
