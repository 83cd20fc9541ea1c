"""Tables of labelled rows, read from files or photos and written for other tools."""
