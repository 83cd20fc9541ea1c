"""An evaluation's figures, in numbers, in words and as a page."""
