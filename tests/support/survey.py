"""A volunteer who records trees, and the programs that other people open the exports with."""

import json
import subprocess
from contextlib import closing, contextmanager

from dwca.read import DwCAReader

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_db.schema.tables import Identification
from tests.support import needs, world
from tests.support.leaves import NAMES, files, photo
from tests.support.local import Local

SHAPE = SHAPES[0]
OWN, OTHER, LOBED = (NAMES[shape] for shape in SHAPES[:3])
PLACE = {"lat": 49.791234, "lon": 9.953456}


class Survey:
    def __init__(self, local):
        self.local, self.admin = local, local.admin
        self.app = self.admin.new_key("app", "a volunteer's phone")
        self.identification = self.app.identify(photo(SHAPE, 50))["id"]
        self.answer_with("confident")

    def answer_with(self, verdict):
        """Drawn leaves do not give each verdict, nor the same one under every set of weights."""
        with self.local.state.write() as tx:
            asked = tx.get(Identification, self.identification)
            asked.result = asked.result | {"verdict": verdict}

    def body(self, **fields):
        return {"identification": self.identification, **PLACE, **fields}

    def record(self, **fields):
        return self.app.post("observations", json=self.body(**fields), expect=201).json()


@contextmanager
def small_survey(folder, database_url=None):
    """Its library has one photo of each of three species, and no weights, so it starts quickly."""
    settings = Settings(home=folder, weights=folder, starter=False, database_url=database_url)
    with closing(Local(settings)) as local:
        local.admin.create_region("north", area=world.square(0, 55, 20))
        local.admin.create_region("south", area=world.square(0, 35, 20))
        local.admin.import_set(files(seeds=[0]))
        yield Survey(local)


def patch(client, observation, expect=200, **fields):
    return client.request("PATCH", f"observations/{observation['id']}", expect, json=fields).json()


def ogrinfo(path):
    """The points that GDAL finds in a file, as their properties with `point` added."""
    columns = ["-oo", "X_POSSIBLE_NAMES=longitude", "-oo", "Y_POSSIBLE_NAMES=latitude"]

    def gdal(program, *options):
        command = [needs.program(program), *options, path, *columns * (path.suffix == ".csv")]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert done.stderr == ""
        return done.stdout

    summary = gdal("ogrinfo", "-ro", "-al", "-so")
    features = json.loads(gdal("ogr2ogr", "-f", "GeoJSON", "/vsistdout/"))["features"]
    assert f"Geometry: Point\nFeature Count: {len(features)}\n" in summary
    return [each["properties"] | {"point": each["geometry"]["coordinates"]} for each in features]


def read_archive(path):
    """Its occurrences by the terms' short names, each with its `media`; and its EML."""

    def short(row):
        return {term.rpartition("/")[2]: value for term, value in row.data.items()}

    with DwCAReader(str(path)) as archive:
        assert archive.descriptor.core.type == "http://rs.tdwg.org/dwc/terms/Occurrence"
        assert archive.descriptor.extensions_type == ["http://rs.gbif.org/terms/1.0/Multimedia"]
        assert not any(archive.orphaned_extension_rows().values())
        rows = [short(row) | {"media": list(map(short, row.extensions))} for row in archive]
        return rows, archive.metadata
