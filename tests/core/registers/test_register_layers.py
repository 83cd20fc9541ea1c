"""Registers as a GIS saves them. GDAL's own program writes the files."""

import io
import json
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from leafwise.errors import InputError, UnavailableError
from leafwise.formats import json_features
from leafwise.registers.layers import with_parts
from leafwise.registers.reading import open_register
from leafwise.registers.records import Answers, UnclearError
from tests.support import needs

TREES = [
    (
        {"Baumnummer": 1, "Art": "Tilia cordata", "Umfang_cm": 120.5, "Ort": "Mühlweg"},
        [9.93, 49.79],
    ),
    ({"Baumnummer": 2, "Art": "Acer campestre", "Umfang_cm": None, "Ort": "Größe Straße"}, None),
]
EXPECTED = [
    ("1", "Tilia cordata", {"girth_cm": 120.5, "lon": 9.93, "lat": 49.79}, "Mühlweg"),
    ("2", "Acer campestre", {"girth_cm": None}, "Größe Straße"),
]


@pytest.fixture
def saved(tmp_path):
    source = tmp_path / "source.geojson"
    features = [
        {
            "type": "Feature",
            "properties": own,
            "geometry": at and {"type": "Point", "coordinates": at},
        }
        for own, at in TREES
    ]
    source.write_text(json.dumps({"type": "FeatureCollection", "features": features}))

    def saved(name, *options):
        command = [needs.program("ogr2ogr"), *options, tmp_path / name, source]
        subprocess.run(command, check=True, capture_output=True)
        return tmp_path / name

    return saved


def read(path, **answers):
    with open_register(with_parts(path), Answers(**answers)) as register:
        return [
            (row.tree_id, row.name.scientific, pytest.approx(row.facts, abs=5e-6), row.kept["Ort"])
            for row, _ in register.rows()
        ]


def zipped(path, **more):
    with zipfile.ZipFile(archive := path.with_name("all.zip"), "w") as out:
        for name, part in with_parts(path).items():
            out.write(part, f"data/{name}")
        for name, text in more.items():
            out.writestr(name, text)
    return archive


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:25832", "EPSG:31467"])
def test_a_layer_brings_its_own_system(saved, suffix, crs):
    path = saved(f"trees.{suffix}", "-t_srs", crs, "-nlt", "MULTIPOINT")
    assert read(path) == EXPECTED == read(zipped(path, **{"licence.txt": "CC0"}))


def test_a_shapefile_s_missing_parts_are_named_or_asked_for(saved):
    path = saved("trees.shp", "-t_srs", "EPSG:25832", "-lco", "ENCODING=UTF-8")
    path.with_suffix(".cpg").unlink()
    path.with_suffix(".prj").unlink()
    with pytest.raises(UnclearError, match="--crs"):
        read(path)
    assert read(path.with_suffix(".dbf"), crs="EPSG:25832") == EXPECTED
    path.with_suffix(".dbf").unlink()
    with pytest.raises(InputError, match=r"lacks trees\.dbf"):
        read(path)


def test_one_of_several_layers_is_asked_for(saved):
    saved("town.gpkg", "-nln", "benches", "-where", "Baumnummer = 2")
    path = saved("town.gpkg", "-update", "-nln", "trees")
    with pytest.raises(UnclearError, match="--layer trees"):
        read(path)
    assert read(path, layer="trees") == EXPECTED


def test_edits_are_read_while_a_gis_has_the_geopackage_open(saved):
    path = saved("trees.gpkg", "-lco", "SPATIAL_INDEX=NO")
    with closing(sqlite3.connect(path)) as editing:
        editing.executescript("PRAGMA journal_mode = WAL; UPDATE source SET Ort = 'Park'")
        assert [row[3] for row in read(path)] == ["Park", "Park"]


@pytest.mark.parametrize("name", ["trees.vrt", "trees.shp", "trees.gpkg", "trees.geojson"])
def test_a_file_that_points_to_another_is_not_followed(saved, name):
    other = saved("other.shp")
    path = other.with_name(name)
    path.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    for each in (path, zipped(path)):
        with pytest.raises(InputError):
            read(each)


def test_a_system_that_names_a_file_and_a_layer_that_is_a_view_are_not_used(saved, tmp_path):
    path = saved("trees.shp")
    wkt = path.with_suffix(".prj").read_text().removesuffix("]")
    grid = f'EXTENSION["PROJ4","+proj=longlat +nadgrids={tmp_path}/grid"]'
    path.with_suffix(".prj").write_text(f"{wkt},{grid}]")
    with pytest.raises(UnclearError, match="no known coordinate system"):
        read(path)
    with closing(sqlite3.connect(path := saved("trees.gpkg", "-lco", "SPATIAL_INDEX=NO"))) as file:
        file.executescript("ALTER TABLE source RENAME TO a; CREATE VIEW source AS SELECT * FROM a")
    with pytest.raises(InputError, match="no table of features"):
        read(path)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson"])
def test_a_file_that_is_cut_short_is_refused(saved, suffix):
    path = saved(f"trees.{suffix}")
    path.write_bytes(path.read_bytes()[:90])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_without_the_extra_only_degrees_in_plain_formats_are_read(saved, monkeypatch):
    for module in ("pyproj", "pyogrio", "pyogrio.raw"):
        monkeypatch.setitem(sys.modules, module, None)
    assert read(saved("trees.geojson")) == EXPECTED
    with pytest.raises(UnavailableError, match="gis extra"):
        read(saved("trees.shp"))


def test_json_is_read_across_its_blocks(monkeypatch):
    monkeypatch.setattr(json_features, "_BLOCK", 32)
    whole = {"count": 1234567, "features": [{"a": "é" * n} for n in range(40)], "crs": [1, 2]}
    for indent in (None, 40):
        members, text = {}, io.StringIO(json.dumps(whole, indent=indent))
        assert list(json_features.features(text, members)) == whole["features"]
        assert members == {"count": 1234567, "crs": [1, 2]}
