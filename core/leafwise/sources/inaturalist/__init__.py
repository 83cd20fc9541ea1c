"""Species and photos from the iNaturalist API, version 1."""
