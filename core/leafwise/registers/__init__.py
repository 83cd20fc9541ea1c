"""A town's register of trees as a file: a table, or a layer of points from a GIS."""
