"""Adding labelled photos to the library: from files, from URLs in a table, from iNaturalist.

`leaf_set` and `gathering` find the photos. From there on all take one way: `steps` hands them out
and reports, and `photos` makes specimens of a chunk.
"""
