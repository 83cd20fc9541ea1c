"""Work on many photos: caching it, spreading it over the cores, and splitting it for tests."""
