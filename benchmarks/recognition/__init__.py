"""Fitting a model's weights, and measuring how often it is right."""
