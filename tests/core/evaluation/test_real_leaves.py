"""A guard on real leaves. `leafwise experiment reul2016` measures the whole sets."""

import shutil

from leafwise import evaluate


def test_the_final_system_tells_swedish_trees_apart_from_eight_leaves_each(data, tmp_path):
    for folder in (data / "swedish").iterdir():
        (tmp_path / folder.name).mkdir()
        for photo in sorted(folder.iterdir())[::10]:
            shutil.copy(photo, tmp_path / folder.name)
    report = evaluate(tmp_path, model="reul2016")
    assert (report["n"], report["n_failed"]) == (120, 0)
    assert report["top1"] > 0.85
    assert report["top5"] > 0.97
