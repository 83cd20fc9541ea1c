"""Tables that give each photo, a file or a URL, its species and provenance."""
