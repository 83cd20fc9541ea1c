from click.testing import CliRunner

from leafwise.imaging import read_photo
from leafwise.segmentation import segment
from leafwise_cli.main import main


def run(*arguments):
    return CliRunner().invoke(main, ["sample", *map(str, arguments)], catch_exceptions=False)


def test_the_sample_is_a_leaf_and_may_be_written_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run().stdout == run().stdout == "sample-leaf.jpg\n"
    leaf = segment(read_photo(tmp_path / "sample-leaf.jpg"))
    assert 0.15 < leaf.mask.mean() < 0.5 and not leaf.cluttered


def test_another_file_is_never_replaced(tmp_path):
    (tmp_path / "mine.jpg").write_bytes(b"mine")
    assert "already exists" in run(tmp_path / "mine.jpg").stderr
    assert (tmp_path / "mine.jpg").read_bytes() == b"mine"


def test_an_unknown_shape_lists_the_known_ones(tmp_path):
    assert "oval, lobed" in run(tmp_path / "a.jpg", "--shape", "square").stderr
