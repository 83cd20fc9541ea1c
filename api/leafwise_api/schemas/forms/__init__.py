"""Requests that carry files. Of the schemas, only these need Flask."""
