"""What requests and replies look like, one module a subject. The OpenAPI document is made of these.

A reply is built from the database's records by its `of`. The command line prints the same models,
so only `forms` may import Flask, which would slow every command's start.
"""
