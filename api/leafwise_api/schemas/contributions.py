"""Contributions and their review."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.http.links import Links
from leafwise_api.schemas.fields import (
    Count,
    Credit,
    Failure,
    Fields,
    Id,
    Licence,
    MayNameSpecies,
    Moment,
    NamesSpecies,
    Page,
    RegionOrGlobal,
    RegionPaging,
    RowReply,
    Text,
    Token,
    Version,
    example,
)
from leafwise_api.schemas.identifications import Suggestion
from leafwise_api.schemas.species import NewSpecies, Species
from leafwise_api.schemas.specimens import Pictures
from leafwise_db import versions
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions, species
from leafwise_db.schema import tables
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions

ContributionStatus = Literal["checking", "pending", "accepted", "rejected", "withdrawn"]


class Confirmation(NamesSpecies):
    credit: Text = Field("", description="Public once it is accepted.", examples=["A park visitor"])
    licence: Text = Field("", examples=["CC BY 4.0"])


class AcceptedContribution(BaseModel):
    id: Token
    status: ContributionStatus


def _concern(stored: tables.Document, *, as_admin: bool) -> Failure:
    """Only an admin can look a specimen up."""
    other = f" That is specimen {stored['specimen']}." if as_admin and "specimen" in stored else ""
    return Failure(code=stored["code"], detail=stored["detail"] + other)


class Contribution(RowReply):
    id: Token
    status: ContributionStatus = example("pending")
    version: Version
    reason: str | None = example("Waiting for review.")
    reason_code: str | None = example(
        None,
        f"Of a rejection, for programs: {', '.join(contributions.REJECTIONS)}. More may come. "
        "Null where `reason` is in a reviewer's own words.",
    )
    given_name: str = example("Acer rubrum")
    species: Species | None = Field(description="Null for a new species until it is accepted.")
    identification: Token | None = Field(description="The one that was confirmed, if any.")
    region: RegionOrGlobal
    credit: Credit
    licence: Licence
    concerns: list[Failure] = Field(description="What the check found.")
    suggestions: list[Suggestion] = Field(description="What the library took it for.")
    photos: list[Pictures]
    sender: str | None = Field(description="For admins: the same for one key and client.")
    anonymous: bool = Field(description="It came without a client id, so `sender` may be many.")
    key_id: int | None = Field(description="For admins.")
    reviewer: str | None = Field(description="For admins: the name of the key that decided.")
    reviewed_at: Moment | None
    review_by: Moment | None = example(None, "If it is still pending then, it is rejected.")
    kept_until: Moment | None = example(None, "Until then a rejection can be undone.")
    locality: str | None = Field(description="For admins: latitude and longitude, to about 11 km.")
    created_at: Moment

    @classmethod
    def of(
        cls, tx: Transaction, caller: Caller, contribution: tables.Contribution, links: Links
    ) -> Self:
        def named(species_id: int) -> Species:
            return Species.of(species.get(tx, species_id))

        as_admin = caller.administers(contribution.region_id)
        return cls.from_row(
            contribution,
            version=contributions.version(contribution),
            reason_code=contributions.reason_code(contribution),
            given_name=contribution.species_name,
            species=named(contribution.species_id) if contribution.species_id else None,
            identification=contribution.identification_id,
            region=regions.slug_of(contribution.region),
            credit=contribution.provenance.get("credit", ""),
            licence=contribution.provenance.get("licence", ""),
            concerns=[_concern(each, as_admin=as_admin) for each in contribution.concerns],
            suggestions=[
                Suggestion(species=named(each["species"]), score=each["score"])
                for each in contribution.suggestions
            ],
            photos=[
                Pictures.of(leaf, links) for leaf in contributions.pictured(tx, contribution.id)
            ],
            sender=contribution.sender if as_admin else None,
            anonymous=contributions.is_anonymous(contribution),
            reviewer=keys.reviewer(tx, contribution) if as_admin else None,
            review_by=contribution.review_by if contribution.status == "pending" else None,
            key_id=contribution.key_id if as_admin else None,
            locality=contribution.provenance.get("locality") if as_admin else None,
        )


class ContributionPage(Page[Contribution]):
    pass


class ContributionQuery(RegionPaging):
    status: ContributionStatus | None = None
    sender: Text | None = Field(None, description="A contribution's `sender`.")


class Review(MayNameSpecies):
    """With a species, it is accepted under that name instead."""

    decision: Literal["accept", "reject", "undo"] = example(
        "accept", "`undo` returns it to the queue."
    )
    reason: Text | None = Field(None, description="Why it is rejected; its sender can read this.")
    new_species: NewSpecies = None
    seen: str | None = Field(
        None,
        pattern=f"^({'|'.join(contributions.STATUSES)})$|{versions.PATTERN}",
        description="The `version` that the reviewer saw, or only its status. If that has changed, "
        "409 says who decided.",
        examples=["pending"],
    )


class SenderQuery(Fields):
    sender: Text | None = Field(None, description="For admins: a contribution's `sender`.")
    key_id: Id | None = Field(None, description="For admins: all that one key sent.")


class Withdrawn(BaseModel):
    withdrawn: Count
