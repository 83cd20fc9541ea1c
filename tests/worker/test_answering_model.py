"""Any order of an admin's actions, with the leaves that answer held against a simple model."""

import tempfile
from dataclasses import dataclass, field
from itertools import count

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from leafwise_db.jobs import queues
from leafwise_db.library import regions
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, photo
from tests.support.local import Local
from tests.support.tending import answering, decide_checks, import_unchecked

REGIONS = st.sampled_from(["global", "north"])
FORMS = st.sampled_from(SHAPES[:2])
PICKS = st.integers(0, 50)


@dataclass
class Region:
    history: list  # of indexes; None while the global one serves
    accepted: set = field(default_factory=set)  # since the last of them became active


class Library(RuleBasedStateMachine):
    def __init__(self, verdict, **options):
        super().__init__()
        self.home = tempfile.TemporaryDirectory()
        fixed = {"starter": False, "refit_delay_seconds": 3600, "kept_indexes": 99}
        self.local = Local(Settings(home=self.home.name, **fixed, **options))
        self.admin, self.verdict, self.seeds = self.local.admin, verdict, count()
        self.regions = {"global": Region([]), "north": Region([None])}
        self.indexes = {None: ("north", set())}  # the region and its own leaves
        self.labels = {}  # of the leaves that are not withdrawn

    def teardown(self):
        self.local.close()
        self.home.cleanup()

    def own(self, slug):
        region = self.regions[slug]
        members = self.indexes[region.history[-1]][1] if region.history else set()
        return (members | region.accepted) & self.labels.keys()

    def switch(self, slug, index):
        region = self.regions[slug]
        region.accepted = set()
        if region.history[-1:] != [index]:
            region.history.append(index)

    def fitted(self, slug, index, offered=()):
        self.indexes[index["id"]] = (slug, self.own(slug) | set(offered))
        if index["status"] == "active":
            self.switch(slug, index["id"])

    def leaf(self, shape):
        seed = next(self.seeds)
        return {f"{NAMES[shape]}/{seed}.jpg": photo(shape, seed, 160)}

    def arrived(self, shape):
        newest = self.admin.items("specimens")[-1]["id"]
        assert newest not in self.labels
        self.labels[newest] = NAMES[shape]
        return newest

    def pick(self, number):
        return sorted(self.labels)[number % len(self.labels)]

    @initialize()
    def stock(self):
        self.admin.create_region("north")
        for shape in SHAPES[:2]:
            self.import_set("global", shape, worse=False)
        self.species = {each["id"]: each["scientific_name"] for each in self.admin.items("species")}

    @rule(slug=REGIONS, shape=FORMS, worse=st.booleans())
    def import_set(self, slug, shape, worse):
        self.verdict["worse"] = worse
        report = self.admin.import_set(self.leaf(shape), "drawn", region=slug)
        self.fitted(slug, report["index"], [self.arrived(shape)])

    @rule(slug=REGIONS, shape=FORMS)
    def cancel(self, slug, shape):
        job = import_unchecked(self.local, self.leaf(shape), "drawn", region=slug)
        self.admin.post(f"{job}/cancel", expect=200)
        self.arrived(shape)

    @rule(slug=REGIONS, shape=FORMS)
    def accept(self, slug, shape):
        sent = self.admin.contribute(*self.leaf(shape).values(), NAMES[shape], region=slug)
        review = {"decision": "accept", "new_species": True}
        self.admin.post(f"contributions/{sent['id']}/review", json=review, expect=200)
        self.regions[slug].accepted.add(self.arrived(shape))

    @precondition(lambda self: self.labels)
    @rule(number=PICKS)
    def withdraw(self, number):
        self.admin.delete(f"specimens/{self.pick(number)}")
        del self.labels[self.pick(number)]

    @precondition(lambda self: self.labels)
    @rule(number=PICKS, shape=FORMS)
    def relabel(self, number, shape):
        change = {"species": NAMES[shape], "new_species": True}
        self.admin.request("PATCH", f"specimens/{self.pick(number)}", 200, json=change)
        self.labels[self.pick(number)] = NAMES[shape]

    @rule(number=PICKS)
    def activate(self, number):
        index = list(self.indexes)[1 + number % (len(self.indexes) - 1)]
        slug = self.indexes[index][0]
        self.admin.post(f"indexes/{index}/activate", expect=200)
        if self.regions[slug].history[-1] != index:
            self.switch(slug, index)

    @rule(slug=REGIONS)
    def roll_back(self, slug):
        region = self.regions[slug]
        possible = len(region.history) > 1
        self.admin.post("indexes/rollback", json={"region": slug}, expect=200 if possible else 409)
        if possible:
            region.history.pop()
            region.accepted = set()

    @rule(slug=REGIONS, worse=st.booleans())
    def reindex(self, slug, worse):
        self.verdict["worse"] = worse
        job = self.admin.follow(self.admin.post("reindex", json={"region": slug}))
        self.fitted(slug, job["report"]["index"])

    @rule(slug=REGIONS, worse=st.booleans())
    def refit(self, slug, worse):
        self.verdict["worse"] = worse
        with self.local.state.write() as tx:
            job = queues.add(tx, "refit", queues.BATCH, region_id=regions.resolve(tx, slug))
        self.local.work()
        index = self.admin.get(f"jobs/{job.id}").json()["report"]["index"]
        if index is None:
            assert not self.own(slug)
            self.switch(slug, None)
            return
        self.fitted(slug, index)
        self.regions[slug].accepted = set()
        for fallback in self.admin.items("indexes", region=slug):
            if fallback["id"] not in self.indexes:
                self.fitted(slug, fallback)

    @invariant()
    def the_model_says_what_answers(self):
        everywhere = self.own("global")
        for slug, region in self.regions.items():
            found = {id_: self.species[s] for id_, s in answering(self.local, slug).items()}
            assert found == {id_: self.labels[id_] for id_ in everywhere | self.own(slug)}
            serving = region.history[-1] or self.regions["global"].history[-1]
            assert self.admin.get("accuracy", region=slug).json()["id"] == serving
        live = everywhere | self.own("north")
        states = {each["id"]: each["state"] for each in self.admin.items("specimens")}
        assert states == {id_: "live" if id_ in live else "held" for id_ in self.labels}


def test_what_answers_follows_the_model(request, database_url, tmp_path, monkeypatch):
    # These libraries are too small to score, so the check's verdict is drawn.
    verdict = {"worse": False}
    decide_checks(monkeypatch, verdict)
    model = write_encoder(tmp_path)

    def library():
        url = database_url and request.getfixturevalue("postgres").new_database()
        return Library(verdict, model=model, database_url=url)

    effort = {"max_examples": 4, "stateful_step_count": 20, "deadline": None}
    effort["phases"] = [Phase.generate]  # shrinking would take minutes
    repeatable = {"derandomize": True, "database": None, "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(library, settings=settings(**effort, **repeatable))
