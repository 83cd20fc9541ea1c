"""A blueprint for each resource. A view parses, calls one operation and returns."""
