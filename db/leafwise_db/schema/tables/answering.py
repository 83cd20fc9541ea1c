"""The rule that says which leaves answer. It is stored nowhere, so nothing can contradict it.

What answers is what the active index says: its own specimens, plus those accepted since it became
active, less those withdrawn. A leaf is judged by the index of its own region, so a global leaf
answers in every region or in none. An import's leaves are never accepted one by one: they answer
only as an index's own.

Every query reads the rule through `Specimen.state`, which is `live` for a leaf that answers and
`held` for one in the library that does not.
"""

from sqlalchemy import ColumnElement, and_, case, func, or_, select
from sqlalchemy.orm import column_property

from leafwise_db.schema.tables.indexes import Activation, IndexVersion, MemberRun
from leafwise_db.schema.tables.library import Specimen

Number = ColumnElement[int] | int

ACTIVE_INDEX = (
    select(IndexVersion.id)
    .where(IndexVersion.active, IndexVersion.region_id == Specimen.region_id)
    .correlate(Specimen)
    .scalar_subquery()
)
_SINCE = (
    select(Activation.since)
    .where(Activation.region_id == Specimen.region_id)
    .order_by(Activation.id.desc())
    .limit(1)
    .correlate(Specimen)
    .scalar_subquery()
)

IS_FILED = Specimen.stage == "filed"


def is_member(index_id: Number | None) -> ColumnElement[bool]:
    nearest_run = (
        select(MemberRun.last_id)
        .where(MemberRun.index_id == index_id, MemberRun.first_id <= Specimen.id)
        .order_by(MemberRun.first_id.desc())
        .limit(1)
        .correlate(Specimen)
    )
    return func.coalesce(nearest_run.scalar_subquery(), 0) >= Specimen.id


def answers_under(index_id: Number | None, since: Number) -> ColumnElement[bool]:
    """Whether a specimen answers, were this its region's index from that revision on."""
    accepted = and_(Specimen.accepted_revision.is_not(None), Specimen.accepted_revision > since)
    return and_(IS_FILED, or_(accepted, is_member(index_id)))


ANSWERS = answers_under(ACTIVE_INDEX, func.coalesce(_SINCE, 0))
IS_HELD = and_(IS_FILED, ~ANSWERS)

Specimen.state = column_property(case((ANSWERS, "live"), (IS_FILED, "held"), else_=Specimen.stage))
