"""Tables of species, with their families, synonyms and common names."""
