import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import leafwise
from tests.support.drawn_sets import BLANK, SPECIES, drawn_photo, drawn_set, private_cache

PAGE = (Path(__file__).parents[2] / "docs/reference/python.md").read_text(encoding="utf-8")


@pytest.fixture
def leaves(tmp_path, tmp_path_factory, monkeypatch):
    private_cache(monkeypatch, tmp_path_factory.getbasetemp() / "evaluation-cache")
    monkeypatch.chdir(tmp_path)
    return drawn_set(Path("leaves"))


def test_the_examples_of_the_page_run(leaves, capsys):
    Path("leaf.jpg").write_bytes(drawn_photo("heart", 9))
    names = {}
    for example in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
        exec(example, names)
    assert names["answer"].results[0].species == "Tilia cordata"
    assert names["answer"].results[0].similar[0].startswith("leaves/Tilia cordata/")
    assert names["report"]["top1"] > 0.9 < names["scores"].mean()
    printed = capsys.readouterr().out
    assert "[['Tilia cordata'" in printed and "not_an_image" in printed


def test_the_page_the_module_and_its_stub_list_the_same_names():
    stub = ast.parse(Path(leafwise.__file__).with_suffix(".pyi").read_text())
    assert ast.literal_eval(stub.body[-1].value) == leafwise.__all__
    for name in leafwise.__all__:
        assert getattr(leafwise, name).__name__ == name
        assert re.search(rf"`{name}\b", PAGE)


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, leafwise.errors; print({'cv2', 'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_a_recogniser_lists_what_it_skipped_and_gives_verdicts(leaves):
    (leaves / "Salix alba/empty.jpg").touch()
    recogniser = leafwise.Recogniser.fit(leaves)
    assert recogniser.species == list(SPECIES)
    assert [one.file for one in recogniser.skipped] == ["leaves/Salix alba/empty.jpg"]
    answer = recogniser.identify(BLANK, drawn_photo("star", 9), top=50)
    assert (len(answer.results), answer.results[0].species) == (3, "Acer palmatum")
    assert answer.outline_only
    assert recogniser.identify(BLANK).verdict == "no_leaf"
    for photos, options in [
        ([], {}),
        ([BLANK] * 6, {}),
        ([BLANK], {"hint": {"rect": [2, 2, 1, 1]}}),
    ]:
        with pytest.raises(leafwise.LeafwiseError):
            recogniser.identify(*photos, **options)
