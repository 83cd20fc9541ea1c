"""Compute again the vectors that ship with the starter's names.

python -m benchmarks.starter_vectors standard large
"""

import sys

from leafwise.models.lookup import find_model
from leafwise.models.species_names import write_vectors
from leafwise.settings import Settings

if __name__ == "__main__":
    for name in sys.argv[1:]:
        write_vectors(find_model(name, Settings()).names, Settings())
