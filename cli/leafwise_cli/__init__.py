"""The `leafwise` command."""
