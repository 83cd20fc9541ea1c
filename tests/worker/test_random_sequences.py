"""Seeded sequences of an operator's actions, after each of which every report must be true.

`test_answering_model.py` holds the rule for which leaves answer against a model of it. This test
adds the commands, kills, gatherings and moves, and compares what answers with what was said.
"""

import os
import random
import re
from collections import Counter
from itertools import count

import pytest

from leafwise_db.jobs import queues
from leafwise_worker.runtime import runner
from tests.support.commands import Commands
from tests.support.drawn_sets import SPECIES
from tests.support.encoders import write_encoder
from tests.support.inaturalist import MUNICH, unpaced
from tests.support.leaves import photo, write_folder
from tests.support.tending import answering, decide_checks, models_answering

SEQUENCES = int(os.environ.get("LEAFWISE_TEST_SEQUENCES", "1"))
REGIONS = ("global", "north")
# Each sequence is these in a random order, so that a short one still has every action.
ACTIONS = (
    *("import_", "import_", "gather", "move", "move", "merge", "undo", "activate", "serve"),
    *("kill", "kill", "kill", "run_again", "run_again", "roll_back", "roll_back", "roll_back"),
)


class Operator:
    def __init__(self, local, fake, folder, models, verdict, seed):
        self.local, self.admin, self.fake, self.folder = local, local.admin, fake, folder
        self.leafwise, self.models = Commands(local, fake.environment), models
        self.verdict, self.random, self.seeds = verdict, random.Random(seed), count(10)
        self.killed, self.model = [], models[0]
        self.admin.create_region("north")

    def leaves(self, **query):
        return {each["id"]: each for each in self.admin.items("specimens", **query)}

    def live(self):
        return set(self.leaves(state="live"))

    def order(self, kind):
        if kind == "move":
            other = self.models[self.model == self.models[0]]
            return "reindex", "--model", other, *["--force"] * (self.random.random() < 0.3)
        seed = next(self.seeds)
        if kind == "gather":
            for name, shape in list(SPECIES.items())[:2]:
                self.fake.observe(name, photo(shape, seed, 160))
            return "gather", "--region", "north", "--near", "{},{}".format(*MUNICH)
        files = {f"{name}/{seed}.jpg": photo(shape, seed, 160) for name, shape in SPECIES.items()}
        region = self.random.choice(REGIONS)
        path = write_folder(self.folder / str(seed), files)
        return "import", path, "--set", "drawn", "--region", region

    def run(self, *order):
        """What the command reports is all that changes."""
        before, known = self.live(), self.leaves()
        report = self.leafwise.json(*order)
        index, new = report.get("index"), self.leaves().keys() - known.keys()
        gained = self.live() - before
        assert before <= self.live() and len(new) == report.get("imported", 0)
        if index and index["status"] == "active":
            assert new <= gained and self.admin.get(f"indexes/{index['id']}").json()["active"]
            self.model = report.get("model", self.model)
        else:
            assert not gained
        if order[0] == "reindex":
            assert not gained and (index["status"] == "active" or "--force" not in order)
        elif index is None and (
            held := self.leaves(state="held", region=order[order.index("--region") + 1])
        ):
            assert "Held, and not answering" in " ".join(report["notes"]), held
        self.killed = [each for each in self.killed if not _is_same_work(each, order)]

    def import_(self):
        self.run(*self.order("import"))

    def gather(self):
        self.run(*self.order("gather"))

    def move(self):
        self.run(*self.order("move"))

    def kill(self):
        order = self.order(self.random.choice(("import", "gather", "move")))
        before = self.live()
        self.leafwise.killed(self.random.randint(1, 4), *order)
        self.killed = [each for each in self.killed if not _is_same_work(each, order)]
        if self.admin.items("jobs", kind=order[0])[0]["status"] == "done":
            [self.model] = models_answering(self.local)
        else:
            self.killed.append(order)
            assert self.live() == before

    def run_again(self):
        if self.killed:
            self.run(*self.random.choice(self.killed))

    def serve(self):
        """A service finishes the jobs that are shown as unfinished, and does nothing else."""
        before, self.verdict["worse"] = self.live(), False
        self.leafwise.serve()
        assert before <= self.live() and (self.killed or before == self.live())
        self.model = next((each[2] for each in self.killed if each[0] == "reindex"), self.model)
        self.killed = []

    def switch(self, announced, *command):
        """The console's dialog and the command both say which leaves come and go."""
        before = self.leaves(state="live")
        said = self.leafwise("indexes", *command)
        after = self.leaves(state="live")
        for key, label, ids in (
            ("leaving", "Now held", before.keys() - after.keys()),
            ("returning", "Now answering", after.keys() - before.keys()),
        ):
            changed = Counter((before | after)[id_]["leaf_set"] for id_ in ids)
            assert changed == {batch["name"]: batch["leaves"] for batch in announced[key]}
            line = next((each for each in said.splitlines() if each.startswith(label)), "")
            assert sum(map(int, re.findall(r"(\d+) lea", line))) == len(ids)
        assert announced["moves"] == ("now on the model" in said)
        self.model = announced["model"] if announced["moves"] else self.model

    def roll_back(self):
        for slug in self.random.sample(REGIONS, 2):
            if announced := self.admin.get("indexes", region=slug).json()["standing"]["rollback"]:
                self.switch(announced, "rollback", "--region", slug)
                return

    def activate(self):
        if inactive := [each["id"] for each in self.admin.items("indexes") if not each["active"]]:
            chosen = self.random.choice(inactive)
            self.switch(
                self.admin.get(f"indexes/{chosen}").json()["activation"], "activate", chosen
            )

    def merge(self):
        names = sorted({each["species"]["scientific_name"] for each in self.leaves().values()})
        if len(names) > 1:
            self.leafwise("species", "merge", *self.random.sample(names, 2))

    def undo(self):
        before, (name, shape) = self.live(), self.random.choice(list(SPECIES.items()))
        app, region = self.admin.new_key("app", "a phone"), self.random.choice(REGIONS)
        app.work = lambda: runner.run_next(self.local.context, queues.PHOTOS)
        sent = app.contribute(photo(shape, next(self.seeds), 160), name, region=region)["id"]
        self.leafwise("contributions", "accept", sent, "--new-species")
        assert len(self.live() - before) == 1
        self.check()
        self.leafwise("contributions", "undo", sent)
        assert self.live() == before

    def check(self):
        assert models_answering(self.local) == {self.model}
        listed = self.leafwise.json("specimens", "list", "--state", "live")
        assert {each["id"] for each in listed} == self.live()
        figures = {
            it["region"] or "global": it for it in self.admin.get("overview").json()["regions"]
        }
        for slug in REGIONS:
            said = {it["id"]: it["species"]["id"] for it in listed if it["region"] in (None, slug)}
            assert answering(self.local, slug) == said
            if figures[slug]["index"]:
                counts = (figures[slug]["specimens"], figures[slug]["species"])
                assert counts == (len(said), len(set(said.values())))
        jobs = [
            it for it in self.admin.items("jobs") if it["kind"] in ("import", "gather", "reindex")
        ]
        assert sum(each["status"] in ("queued", "running") for each in jobs) == len(self.killed)


def _is_same_work(one, other):
    return one[0] == other[0] and (one[0] != "import" or one == other)


@pytest.mark.parametrize("sequence", range(SEQUENCES))
def test_what_answers_is_what_was_said(make_local, database_url, tmp_path, monkeypatch, sequence):
    verdict = {"worse": False}
    decide_checks(monkeypatch, verdict)
    models = [write_encoder(tmp_path / f"cells-{cell}", cell) for cell in (4, 8)]
    with unpaced() as fake:
        seed = 2 * sequence + bool(database_url)
        own = {"model": models[0], "refit_delay_seconds": 3600, "kept_indexes": 1 + seed % 3}
        local = make_local(**own, **fake.settings)
        operator = Operator(local, fake, tmp_path, models, verdict, seed)
        first = operator.random.choice(("import_", "gather"))
        for action in (first, *operator.random.sample(ACTIONS, len(ACTIONS))):
            verdict["worse"] = operator.random.random() < 0.25
            print(action, verdict)  # a failure then shows the sequence
            getattr(operator, action)()
            operator.check()
