"""Importing a register, exporting it, and importing that again."""

import csv
import io
import json
import subprocess

import pytest

from leafwise_db.operations import tree_files
from tests.support import needs
from tests.support.commands import Commands
from tests.support.survey import OTHER, OWN, PLACE, ogrinfo, patch, small_survey

REGISTER = """Nr;Art;Umfang (cm);Höhe (m);Breite;Länge;Straße;Notiz
1;Acer platanoides 'Globosum';120,5;7;49,7912;9,9534;Mühlweg;=1+1
007;Tilia cordata;;;49,7913;9,9535;Mühlweg;
3;Unbekannt;viel;;49,7914;9,9536;"Am ""Tor"";2";
4;Leerstelle;;;49,7915;9,9537;;
5;Stubben;;;49,7916;9,9538;;
"""


def send(client, content, expect=200, name="trees.csv", **fields):
    files = {"register": (name, content)}
    return client.post("trees/imports", files=files, data=fields, expect=expect).json()


def counts(report):
    return report["created"], report["updated"], report["unchanged"]


def trees(admin, **query):
    return {each["tree_id"]: each for each in admin.items("trees", **query)}


def export(admin, format_="csv", **query):
    return admin.get("trees/export", format=format_, **query).content


def rows(content):
    return {row["tree_id"]: row for row in csv.DictReader(io.StringIO(content.decode()))}


def test_a_register_is_previewed_imported_and_updated_by_number(local, monkeypatch):
    monkeypatch.setattr(tree_files, "_ROWS_A_TRANSACTION", 3)
    admin = local.admin
    admin.create_region("town")
    preview = send(admin, REGISTER, region="town", dry_run=True)
    assert [each["scientific_name"] for each in preview["preview"]] == [
        *("Acer platanoides 'Globosum'", "Tilia cordata", None, None)
    ]
    assert preview["bbox"] == [9.9534, 49.7912, 9.9538, 49.7916]
    assert {"heading": "Umfang (cm)", "field": "girth_cm"} in preview["columns"]
    assert not trees(admin) and not admin.items("species")

    report = send(admin, REGISTER, region="town")
    assert counts(report) == counts(preview) == (4, 0, 0)
    assert [each["line"] for each in report["skipped"] + report["warnings"]] == [5, 4]
    listed = [each["scientific_name"] for each in admin.items("species", region="town")]
    assert listed == report["new_species"] == ["Acer platanoides", "Tilia cordata"]
    found = trees(admin)
    assert (found["1"]["girth_cm"], found["1"]["cultivar"]) == (120.5, "Globosum")
    assert found["5"]["state"] == "gone" and found["3"]["extra"]["Umfang (cm)"] == "viel"
    assert "Import a register" in json.dumps(admin.items("audit"))
    assert counts(send(admin, REGISTER, region="town")) == (0, 0, 4)

    report = send(admin, "Nr;Umfang (cm)\n1;125\n3;90\n007;\n8;50", region="town")
    assert counts(report) == (1, 2, 1)
    assert report["changes"][0]["reason"] == "Its girth_cm changes from 120.5 to 125."
    after = trees(admin)
    assert after["1"] == found["1"] | {"girth_cm": 125, "version": after["1"]["version"]}
    assert "Umfang (cm)" not in after["3"]["extra"] and after["8"]["latitude"] is None


def test_a_question_or_a_late_fault_changes_nothing(local, monkeypatch):
    monkeypatch.setattr("leafwise.registers.reading._SAMPLE_ROWS", 5)
    monkeypatch.setattr(tree_files, "_ROWS_A_TRANSACTION", 10)
    table = "id,species,dbh\n" + "".join(f"{n},Acer rubrum,9\n" for n in range(80))
    refusal = send(local.admin, table, 422)
    assert refusal["code"] == "unclear_register" and "diameter_in=dbh" in refusal["detail"]
    (question,) = send(local.admin, table, dry_run=True)["questions"]
    answer = {question["option"]: question["choices"][1]["value"]}
    assert "Line 82" in send(local.admin, table + '80,"Acer,9\n', 422, **answer)["detail"]
    assert not trees(local.admin) and not local.admin.items("species")
    assert counts(send(local.admin, table, **answer)) == (80, 0, 0)


@pytest.mark.parametrize("format_", ["csv", "geojson", "gpkg"])
def test_gdal_opens_an_export_and_its_edits_come_back(local, tmp_path, format_):
    admin, path = local.admin, tmp_path / f"trees.{format_}"
    path.write_bytes(export(admin, format_))
    subprocess.run([needs.program("ogrinfo"), "-ro", path], check=True, capture_output=True)
    for slug in ("first", "town"):
        admin.create_region(slug)
    send(admin, "id,species\n1,Acer rubrum", region="first")
    send(admin, REGISTER, region="town")
    assert send(admin, export(admin, format_), 422, region="town")["code"] == "several_regions"
    report = send(admin, export(admin, format_))
    assert (counts(report), report["regions"]) == ((0, 0, 5), ["first", "town"])
    northern = admin.new_key("admin", regions=["first"])
    assert send(northern, export(admin, format_), 403) and len(rows(export(northern))) == 1
    path.write_bytes(export(admin, format_, region="town"))
    first, *_ = opened = ogrinfo(path)
    assert len(opened) == 4 and first["point"] == [9.9534, 49.7912]
    assert (first["scientific_name"], first["Straße"]) == ("Acer platanoides 'Globosum'", "Mühlweg")
    assert first["Notiz"] == ("'=1+1" if format_ == "csv" else "=1+1")
    before = trees(admin, region="town")
    report = send(admin, path.read_bytes(), name=path.name)
    assert (counts(report), report["region"], report["warnings"]) == ((0, 0, 4), "town", [])
    assert trees(admin, region="town") == before


def test_a_tree_that_is_moved_or_renamed_in_a_gis_comes_back_in_any_system(local, tmp_path):
    send(local.admin, REGISTER)
    whole = json.loads(export(local.admin, "geojson"))
    whole["features"][0]["geometry"]["coordinates"] = [9.96, 49.8]
    whole["features"][1]["properties"] |= {"scientific_name": "Tilia tomentosa", "Straße": None}
    (edited := tmp_path / "edited.geojson").write_text(json.dumps(whole))
    for name, expected in (("a.gpkg", (0, 2, 2)), ("a.shp", (0, 0, 4)), ("a.csv", (0, 0, 4))):
        options = {"a.shp": ["-lco", "ENCODING=UTF-8"], "a.csv": ["-lco", "GEOMETRY=AS_XY"]}
        command = ["-t_srs", "EPSG:25832", *options.get(name, []), tmp_path / name, edited]
        subprocess.run([needs.program("ogr2ogr"), *command], check=True, capture_output=True)
        parts = tmp_path.glob("a.[sdpc][hbrp]?" if name == "a.shp" else name)
        files = [("register", (each.name, each.read_bytes())) for each in parts]
        crs = {"crs": "EPSG:25832"} if name == "a.csv" else {}
        report = local.admin.post("trees/imports", files=files, data=crs, expect=200).json()
        assert (counts(report)[0], len(trees(local.admin))) == (0, 4)
        assert name == "a.shp" or counts(report) == expected
    found = trees(local.admin)
    assert (found["1"]["longitude"], found["1"]["latitude"]) == pytest.approx((9.96, 49.8))
    assert found["007"]["scientific_name"] == "Tilia tomentosa"
    assert found["007"]["extra"]["Straße"] == ""


def test_an_old_file_does_not_undo_a_confirmed_visit(tmp_path, database_url):
    with small_survey(tmp_path, database_url) as survey:
        admin, where = survey.admin, f"{PLACE['lat']},{PLACE['lon']}"
        old = f"tree_id,species,girth_cm,height_m,lat,lon\n42,{OTHER},100,9,{where}"
        send(admin, old, accept="*")
        old_export = export(admin)
        visit = survey.record(tree_id="42", species=OWN, girth_cm=110)
        patch(
            admin,
            visit,
            status="confirmed",
            seen=admin.get(f"observations/{visit['id']}").json()["version"],
        )
        for content in (old.encode(), old_export):
            report = send(admin, content, accept="*")
            assert (counts(report), report["conflict_count"]) == ((0, 0, 1), 2)
        assert counts(send(admin, old.replace(",9,", ",12,"), accept="*")) == (0, 1, 0)
        row = rows(fresh := export(admin))["42"]
        assert (row["scientific_name"], row["girth_cm"], row["height_m"]) == (OWN, "110.0", "12.0")
        assert (row["photo_check"], row["answer_name"]) == ("agrees", OWN) and row["last_visit"]

        # An export that has seen the visit may say anything, and so may --overwrite.
        report = send(admin, fresh.replace(b",110.0,", b",100.0,"))
        assert (counts(report), report["conflicts"], report["warnings"]) == ((0, 1, 0), [], [])
        send(admin, old, accept="*", overwrite=True)
        tree = trees(admin)["42"]
        assert (tree["scientific_name"], tree["photo_check"]) == (OTHER, "contradicts")

        # A tree that a visit brought in stays once a file has had it.
        visit = survey.record(tree_id="43", species=OWN)
        seen = patch(admin, visit, status="confirmed", seen=visit["version"])["version"]
        assert counts(send(admin, export(admin))) == (0, 0, 2)
        patch(admin, visit, status="unconfirmed", seen=seen)
        assert "43" in trees(admin)


def test_an_old_file_does_not_undo_a_correction(local):
    admin, old = local.admin, "id,species\n1,Acer rubrum"
    send(admin, old)
    tree, old_export = trees(admin)["1"], export(admin)
    correction = {"seen": tree["version"], "species": "Tilia cordata"}
    admin.request("PATCH", f"trees/{tree['id']}", 200, json=correction)
    for content in (old, old_export):
        (conflict,) = send(admin, content)["conflicts"]
        assert "stays Tilia cordata after the correction" in conflict["reason"]
    assert counts(send(admin, export(admin).replace(b"Tilia cordata", b"Acer rubrum"))) == (0, 1, 0)


def test_a_species_takes_a_common_name_only_where_it_has_none(local):
    send(
        local.admin, "id,species\n1,Acer rubrum 'Red Sunset' :: Sunset\n2,Acer rubrum :: Red maple"
    )
    send(local.admin, "id,spc_latin,spc_common,Deutscher Name\n2,Acer rubrum,maple,Rot-Ahorn")
    for lang, name in (("en", "Red maple"), ("de", "Rot-Ahorn")):
        assert trees(local.admin, lang=lang)["1"]["species"]["common_name"] == name


def test_a_sensitive_tree_is_exported_without_its_place_and_does_not_lose_it(local):
    admin = local.admin
    admin.create_region("town", sensitive_species=["Tilia cordata"])
    send(admin, REGISTER, region="town")
    row = rows(content := export(admin))["007"]
    assert (row["latitude"], row["Straße"], row["sensitive"]) == ("", "", "True")
    for each in (content, export(admin, "gpkg")):
        assert counts(send(admin, each)) == (0, 0, 4)
    assert rows(export(admin, exact=True))["007"]["latitude"] == "49.7913"


def test_a_common_name_is_taken_only_if_a_species_has_it(local):
    checklist = "species,common_name_de\nTilia cordata,Winter-Linde"
    local.admin.post("checklists", files={"checklist": checklist}, expect=200)
    report = send(local.admin, "Nr;Baumart\n1;Winterlinde\n2;Wunderbaum")
    assert [each["tree_id"] for each in report["warnings"]] == ["2"] and not report["new_species"]
    found = trees(local.admin)
    assert (found["1"]["scientific_name"], found["2"]["scientific_name"]) == ("Tilia cordata", None)
    assert found["2"]["extra"] == {"register_name": "Wunderbaum"}


def test_the_commands(local, tmp_path):
    leafwise, path = Commands(local, {}), tmp_path / "trees.csv"
    path.write_text(REGISTER, "cp1252")
    said = leafwise("trees", "import", path, "--dry-run")
    assert "girth_cm  from  Umfang (cm)" in said and "Nothing was changed" in said
    assert leafwise.json("trees", "list") == []
    assert counts(leafwise.json("trees", "import", path)) == (4, 0, 0)
    assert leafwise.json("trees", "list") == local.admin.items("trees")
    assert leafwise.json("trees", "list", "--near", "49.7914,9.9536")[0]["tree_id"] == "3"
    assert "120.5" in leafwise("trees", "list", "--species", "Acer")
    out = tmp_path / "out.gpkg"
    assert leafwise.json("trees", "export", "--out", out, "--state", "standing")["trees"] == 3
    assert counts(leafwise.json("trees", "import", out)) == (0, 0, 3)
    assert leafwise.invoke("trees", "export", "--format", "csv", "--out", out).exit_code == 2
