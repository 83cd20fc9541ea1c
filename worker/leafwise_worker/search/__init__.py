"""Each region's index in a worker's memory, and what it is read from."""
