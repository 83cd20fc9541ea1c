"""One person's data: their history, and how much there is."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Self

from pydantic import BaseModel, Field

from leafwise_api.http.links import Links
from leafwise_api.schemas.contributions import ContributionStatus
from leafwise_api.schemas.fields import (
    Count,
    Credit,
    Fields,
    Language,
    Licence,
    Moment,
    Page,
    Paging,
    RowReply,
    Text,
    Token,
    example,
)
from leafwise_api.schemas.identifications import Identification
from leafwise_api.schemas.species import Species
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.schema import tables
from leafwise_db.state import Transaction
from leafwise_db.submissions import contributions, identifications, senders


class Correction(BaseModel):
    given_name: str = example("Acer rubrum")
    species: Species | None = Field(description="Null for a new species until it is accepted.")

    @classmethod
    def of(cls, tx: Transaction, contribution: tables.Contribution, lang: str) -> Self | None:
        if contribution.status == "withdrawn":
            return None
        known = species.find(tx, contribution.species_id or contribution.species_name)
        return cls(given_name=contribution.species_name, species=known and Species.of(known, lang))


class ContributionSummary(RowReply):
    id: Token
    status: ContributionStatus = example("pending")
    reason: str | None = example("Waiting for review.")
    credit: Credit
    licence: Licence

    @classmethod
    def of(cls, contribution: tables.Contribution) -> Self:
        return cls.from_row(
            contribution,
            credit=contribution.provenance.get("credit", ""),
            licence=contribution.provenance.get("licence", ""),
        )


class HistoryEntry(Identification):
    refines: str | None = example(None, "For a refinement: the identification that it asked again.")
    original: str | None = example(None, "For a refinement: the upload that began the chain.")
    idempotency_key: str | None = example("0b8f6c1e-52d7-4a39-9e04-7d1c3a5b2f68")
    expired: bool = example(False, "Its photos, outlines and position are gone.")
    expires_at: Moment | None
    correction: Correction | None = Field(description="What its sender confirmed it as.")
    contribution: ContributionSummary | None = Field(description="The latest that was made of it.")

    @classmethod
    def each(
        cls,
        tx: Transaction,
        rows: Sequence[tables.Identification],
        links: Links,
        lang: str | None = None,
    ) -> list["HistoryEntry"]:
        made = contributions.made_of(tx, [row.id for row in rows])

        def entry(row: tables.Identification, sent: tables.Contribution | None) -> "HistoryEntry":
            return cls(
                **dict(Identification.of(tx, row, links, lang)),
                refines=row.refines_id,
                original=row.original_id,
                idempotency_key=row.job.idempotency_key,
                expired=row.expired,
                expires_at=identifications.expires_at(tx, row),
                correction=sent and Correction.of(tx, sent, lang or row.lang),
                contribution=sent and ContributionSummary.of(sent),
            )

        return [entry(row, made.get(row.id)) for row in rows]


class HistoryPage(Page[HistoryEntry]):
    pass


class HistoryQuery(Paging):
    lang: Language | None = Field(None, description="In place of those sent with the photos.")


class UploadQuery(Fields):
    idempotency_key: str = Field(
        min_length=1, max_length=255, description="The `Idempotency-Key` that it was sent with."
    )


class SenderData(BaseModel):
    reference: Token = Field(description="What an admin finds this person by. It opens nothing.")
    identifications: Count
    contributions: Count
    observations: Count

    @classmethod
    def of(cls, found: Sequence[str], counts: senders.Counts) -> Self:
        return cls(reference="-".join(found), **asdict(counts))


class OwnData(SenderData):
    under_other_keys: int = example(
        0, "Sent with this client id and another key that is in use. Only that key reaches it."
    )

    @classmethod
    def of_caller(cls, tx: Transaction, caller: Caller) -> Self:
        own = keys.senders_of(tx, caller)
        return cls(
            **dict(SenderData.of(senders.with_data(tx, own) or own[:1], senders.count(tx, own))),
            under_other_keys=senders.count(tx, keys.senders_apart(tx, caller)).total,
        )


class ReferenceQuery(Fields):
    reference: Text = Field(
        description="The `reference` of the person's `/me/data`, a `sender`, or the id of an "
        "identification, contribution or observation of theirs."
    )


class LinkQuery(Fields):
    address: Annotated[str, Field(pattern=r"^https?://[!$-~]{1,500}$")] | None = Field(
        None, description="The web app's, if a proxy hides it from the service."
    )


class OwnLink(BaseModel):
    link: str = example("https://leaves.example.org/#key=lw_3fa85f…&client=9d2c…")
    qr_code: str = example("data:image/svg+xml;…", "That link as a QR code.")
