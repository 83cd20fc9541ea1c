import shutil
from html.parser import HTMLParser
from pathlib import Path

import pytest

from leafwise import evaluate, feature_table
from leafwise.errors import InputError
from leafwise.evaluation import paper_features
from tests.support.drawn_sets import BLANK, SPECIES, drawn_photo, drawn_set

MODELS = ["default", "reul2016", "reul2016-full", "reul2016-svm"]


def evaluate_with(model, *sets, **options):
    # Among a dozen leaves, the published kernel is too narrow for all 363 features.
    classes = ["contour", "curvature"] if model == "reul2016-svm" else None
    return evaluate(*sets, model=model, classes=classes, **options)


@pytest.fixture
def train(tmp_path):
    return drawn_set(tmp_path / "train")


@pytest.fixture
def other(tmp_path):
    return drawn_set(tmp_path / "other", seeds=(4, 5))


def write_manifest(folder, header, cell):
    rows = (
        f"{photo.parent.name}/{photo.name},{photo.parent.name},{cell(photo)}"
        for photo in sorted(folder.glob("*/*.png"))
    )
    (folder / "manifest.csv").write_text("\n".join([f"file,species,{header}", *rows]))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("protocol", "n", "n_train", "runs"),
    [("loo", 12, 11, 1), ("half", 6, 6, 2), ("split:3:1", 3, 9, 2), ("cv:4", 12, 9, 2)],
)
def test_every_model_runs_every_protocol(train, model, protocol, n, n_train, runs):
    report = evaluate_with(model, train, protocol=protocol, seeds=2)
    assert (report["n"], report["n_train"], len(report["runs"])) == (n, n_train, runs)
    assert report["top1"] > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_leave_one_out_never_sees_the_test_leaf(tmp_path, model):
    """Each leaf's only look-alike has the other label."""
    for seed, shape in enumerate(SPECIES.values()):
        drawn_set(tmp_path, [seed], {"Acer rubrum": shape})
        drawn_set(tmp_path, [seed + 3], {"Betula nigra": shape})
    assert evaluate_with(model, tmp_path, protocol="loo")["top1"] < 0.2


@pytest.mark.parametrize("model", MODELS)
def test_failures_are_misses_and_unknown_species_are_left_out(train, other, model):
    for folder in (train, other):
        (folder / "Salix alba" / "broken.jpg").write_bytes(b"not a photo")
    (other / "Salix alba" / "blank.png").write_bytes(BLANK)
    drawn_set(other, [0], {"Ginkgo biloba": "fan"})
    report = evaluate_with(model, train, other)
    assert (report["n"], report["n_failed"], report["n_unknown"]) == (8, 2, 1)
    assert report["top1"] == report["top10"] == 6 / 8
    assert report["unknown_species"] == ["Ginkgo biloba"]
    reasons = {one["file"]: one["reason"] for one in report["failed"]}
    assert len(reasons) == 3
    assert "No leaf" in reasons["other/Salix alba/blank.png"]


def test_a_species_of_one_leaf_is_unknown_when_that_leaf_is_left_out(train):
    drawn_set(train, [0], {"Ginkgo biloba": "fan"})
    report = evaluate(train, model="reul2016")
    assert (report["n"], report["n_unknown"]) == (12, 1)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("count", [1, 2])
def test_one_leaf_of_one_or_two_species_is_enough_to_train_on(tmp_path, other, model, count):
    few = drawn_set(tmp_path / "few", [0], dict(list(SPECIES.items())[:count]))
    report = evaluate_with(model, few, other)
    # Two leaves give no real range to scale by, so only the presence of every species is sure.
    assert (report["n"], report["n_failed"], report[f"top{count}"]) == (2 * count, 0, 1)


def test_a_copy_is_never_tested_against_its_original(train, other):
    shutil.copy(train / "Salix alba/0.png", other / "Salix alba/copy.png")
    across = evaluate(train, other, model="reul2016")
    assert (across["n"], across["n_duplicates"]) == (6, 1)
    assert across["duplicates"] == [
        {"file": "other/Salix alba/copy.png", "same_as": "train/Salix alba/0.png"}
    ]
    within = evaluate([train, other], model="reul2016")
    assert (within["n"], within["n_duplicates"]) == (18, 1)


def test_sets_are_merged_by_name(tmp_path, other):
    first = drawn_set(tmp_path / "a", [0], {"acer_palmatum": "star", "Salix alba L.": "lanceolate"})
    second = drawn_set(tmp_path / "b", [1], {"Acer palmatum Thunb.": "star"})
    report = evaluate([first, second], other, model="reul2016")
    assert (report["n_train"], report["n"], report["n_unknown"], report["top1"]) == (3, 4, 2, 1)


@pytest.mark.parametrize("model", ["default", "reul2016"])
def test_by_genus_a_sister_species_is_right(tmp_path, train, model):
    sisters = drawn_set(tmp_path / "sisters", [4], {"Acer japonicum": "star", "Ginkgo": "fan"})
    report = evaluate_with(model, train, sisters, rank="genus")
    assert (report["n"], report["n_unknown"], report["top1"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("model", "header", "group"),
    [("default", "plant_id", None), ("reul2016", "Leaf", "leaf"), ("reul2016-svm", "Tree", "Tree")],
)
def test_shots_of_one_plant_stay_together(tmp_path, model, header, group):
    """Each plant has a shape of its own, so only its other shot could give it away."""
    for name, shapes in {
        "Acer mono": ("star", "heart"),
        "Betula nigra": ("palmate", "round"),
    }.items():
        drawn_set(tmp_path, (0, 1), {name: shapes[0]})
        drawn_set(tmp_path, (2, 3), {name: shapes[1]})
    assert evaluate_with(model, tmp_path)["top1"] > 0.8
    write_manifest(tmp_path, header, lambda photo: f"{photo.parent.name}{int(photo.stem) // 2}")
    assert evaluate_with(model, tmp_path, group=group)["top1"] < 0.3


def test_plants_numbered_afresh_for_each_species_are_separate(train):
    write_manifest(train, "plant_id", lambda photo: int(photo.stem) // 2)
    assert len(set(feature_table(train).groups)) == 6


def test_plants_on_both_sides_of_a_fixed_split_are_noted(train, other):
    for folder in (train, other):
        write_manifest(folder, "plant_id", lambda photo: "A")
    assert "6 test photos share a group" in evaluate(train, other, model="reul2016")["notes"][0]


def test_an_archive_gives_the_same_report_as_its_folder(tmp_path, train):
    archive = shutil.make_archive(tmp_path / "packed", "zip", train)
    reports = [evaluate(path, protocol="half", model="reul2016") for path in (train, archive)]
    assert reports[0]["runs"] == reports[1]["runs"]
    assert [run["seed"] for run in reports[0]["runs"]] == list(range(1, 11))


def test_features_are_cached_by_content_and_version(train, monkeypatch):
    (train / "Salix alba/blank.png").write_bytes(BLANK)
    first = feature_table(train)
    moved = train.rename(train.with_name("moved"))

    def measured():
        totals = []
        feature_table(moved, progress=lambda done, total: totals.append(total))
        return max(totals)

    assert measured() == 0
    assert (feature_table(moved).values == first.values).all()
    (moved / "Salix alba/0.png").write_bytes(drawn_photo("oval", 77))
    assert measured() == 1
    monkeypatch.setattr(paper_features, "FEATURES_VERSION", "next")
    assert measured() == 13


def test_a_table_holds_the_classes_asked_for_and_lists_what_failed(train):
    (train / "Salix alba/empty.jpg").touch()
    whole, part = feature_table(train), feature_table(train, ["hu", "contour"])
    assert (part.values == whole.values[:, [whole.names.index(name) for name in part.names]]).all()
    assert part.species == [name for name in SPECIES for _ in range(4)]
    assert [one.file for one in part.skipped] == ["train/Salix alba/empty.jpg"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"test": "train"}, "exact copy"),
        ({"test": "other", "protocol": "half"}, "a test set or a protocol"),
        ({"test": "strange"}, "Ginkgo biloba"),
        ({"test": "absent"}, "no file or folder"),
        ({"group": "site"}, "column 'site'"),
        ({"model": "best"}, "no model 'best'"),
        ({"method": "magic"}, "no segmenter 'magic'"),
        ({"classes": ["veins"]}, "no feature class 'veins'"),
        ({"model": "default", "classes": ["hu"]}, "Only the reul2016 models"),
        ({"grid_search": True}, "reul2016-svm"),
        ({"html": "train/Salix alba/0.png/page.html"}, "Cannot write"),
    ],
)
@pytest.mark.usefixtures("train", "other")
def test_what_cannot_be_evaluated_says_why(tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    drawn_set(Path("strange"), [0], {"Ginkgo biloba": "fan"})
    with pytest.raises(InputError, match=words):
        evaluate("train", **{"model": "reul2016", **options})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.text += text


@pytest.mark.parametrize("model", ["default", "reul2016-svm"])
def test_the_page_needs_no_other_file_and_keeps_names_as_text(tmp_path, train, other, model):
    name = '<script>"x" & {{ y }}'
    drawn_set(train, [0, 1], {name: "fan"})
    drawn_set(other, [9], {name: "star"})
    archive = shutil.make_archive(tmp_path / "packed", "zip", other)
    evaluate_with(model, train, archive, html=tmp_path / "new/page.html")
    page = Page(tmp_path / "new/page.html")
    assert f"{name} taken for Acer palmatum" in page.text
    assert f"{name} → Acer palmatum: 1" in page.text
    assert "polyline" in page.tags and "script" not in page.tags
    assert len(set(page.links)) == len(page.links) == 3
    assert all(link.startswith("data:image/jpeg;base64,") for link in page.links)
