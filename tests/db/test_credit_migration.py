"""Earlier releases read a specimen's credit and licence from its set, where it stated none."""

from contextlib import closing

from sqlalchemy import select

from leafwise.settings import Settings
from leafwise_db.backup import table_copies
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, Specimen
from leafwise_db.state import State


def test_each_specimen_takes_what_it_lacks_from_its_set(tmp_path, database_url):
    stated = [{"date": "1999"}, {"credit": "A visitor", "licence": ""}]
    common = {"region_id": GLOBAL, "created_at": now()}
    leaf = {"stage": "filed", "revision": 1, "leaf_group": 0, "given_name": "", "file": ""}
    with closing(State(Settings(home=tmp_path, database_url=database_url))) as state:
        with migrate.alone(state) as tx:
            migrate.apply(tx, "0015")
            tables = table_copies.reflect(tx, ["leaf_sets", "specimens"])
            terms = {"credit": "A herbarium", "licence": "CC0"}
            tx.execute(tables["leaf_sets"].insert().values(id=1, name="old", **terms, **common))
            for id_, provenance in enumerate(stated, 1):
                own = {"id": id_, "digest": str(id_), "provenance": provenance, "leaf_set_id": 1}
                tx.execute(tables["specimens"].insert().values(**own, **leaf, **common))
            migrate.apply(tx)

        with state.read() as tx:
            found = tx.scalars(select(Specimen.provenance).order_by(Specimen.id)).all()

    assert found == [{"date": "1999", **terms}, {"credit": "A visitor", "licence": "CC0"}]
