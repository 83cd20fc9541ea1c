"""The commands, which `main` lists. Each parses, calls one operation and prints."""
