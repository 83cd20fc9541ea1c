"""Memory and time of streaming a long checklist and a long tree inventory.

python -m benchmarks.checklists [ROWS]

Each is read at a fifth of its length and whole (default a million rows), in a fresh process.
"""

import sys
import tempfile
from pathlib import Path

from benchmarks.leaf_sets import measure
from leafwise.leafsets import stream_checklist

MOST_GROWTH = 1.2
_LETTERS = str.maketrans("0123456789", "bcdfglmnpr")


def name(number):
    return f"Quercus a{str(number).translate(_LETTERS)}ensis"


def checklist(count):
    """Every other row is a synonym, of a name at the far end of the file."""
    yield "taxonID,scientificName,acceptedNameUsageID,family,vernacularName\n"
    for n in range(count):
        yield f"{n},{name(n)} L.,{count - n - 1 if n % 2 else ''},Fagaceae,Chêne {n}\n"


def inventory(count):
    yield "tree_id,status,spc_latin,spc_common,latitude,longitude\n"
    for n in range(count):
        yield f"{n},Alive,{name(n % 300)},oak {n % 300},40.7,-73.9\n"


def read(path):
    with stream_checklist(path) as stream:
        return f"{sum(1 for _ in stream.taxa):,} species"


def main():
    count, growths = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "list.csv"
        for lines in (checklist, inventory):
            peaks = []
            for rows in (count // 5, count):
                with path.open("w", encoding="utf-8") as file:
                    file.writelines(lines(rows))
                peaks.append(measure(f"{lines.__name__}, {rows:,} rows", read, path)[2])
            growths.append(peaks[1] / peaks[0])
    print(f"Memory for five times the rows: at most {max(growths):.2f}×")
    sys.exit(max(growths) > MOST_GROWTH)


if __name__ == "__main__":
    main()
