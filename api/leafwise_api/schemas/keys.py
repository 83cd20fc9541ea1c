"""Keys, and the log of what admins did with theirs."""

from typing import Any, Literal, Self

import segno
from pydantic import BaseModel, ConfigDict, Field

from leafwise_api.schemas.fields import (
    Body,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RowReply,
    Serial,
    Text,
    example,
)
from leafwise_db.access import audit_log, keys
from leafwise_db.library import regions
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

Role = Literal["identify", "app", "contributor", "admin", "monitor"]


class NewKey(Body):
    # A misspelt `regions` must not give a key that acts everywhere.
    model_config = ConfigDict(extra="forbid")

    role: Role
    name: Text = Field("", examples=["Field app"])
    regions: list[Name] | None = Field(
        None,
        max_length=1000,
        description="Slugs that a contributor or admin key is limited to. An identify or app key "
        "takes one, which is no limit. A key's only region answers its photos that name none.",
    )


class Key(RowReply):
    id: Serial
    prefix: str = example("lw_3fa85f")
    role: Role
    name: str = example("Field app")
    regions: list[str] | None = Field(description="Null if it was given none.")
    default_region: RegionOrGlobal = Field(
        description="Answers its photos that name no region and lie in none. Null for the global "
        "library."
    )
    created_at: Moment
    revoked_at: Moment | None = example(None)

    @classmethod
    def of(cls, tx: Transaction, key: tables.Key) -> Self:
        slugs = [tx.get_one(tables.Region, region_id).slug for region_id in key.region_ids or ()]
        default_id = regions.for_photo(tx, key_region_id=keys.only_region(key))
        return cls.from_row(
            key,
            regions=[slug for slug in slugs if slug] if key.region_ids else None,
            default_region=regions.slug_of(tx.get_one(tables.Region, default_id)),
        )


class KeyPage(Page[Key]):
    pass


def qr_code_of(link: str) -> str:
    return segno.make_qr(link).svg_data_uri(scale=6, light="white")


class CreatedKey(Key):
    key: str = example("lw_3fa85f…", "The secret. It is shown only now.")
    link: str | None = Field(description="For an identify or app key: opens the web app.")
    qr_code: str | None = Field(description="That link as a QR code, in a data: URL.")

    @classmethod
    def with_secret(cls, key: Key, secret: str, link: str | None = None) -> Self:
        return cls(**dict(key), key=secret, link=link, qr_code=link and qr_code_of(link))


class FieldChange(BaseModel):
    field: str = example("name")
    old: str | None = example("Bayern")
    new: str | None = example("Bavaria")


class AuditedThing(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    kind: str = example(
        "region", "A key, region, leaf set, species, contribution, index, specimen or job."
    )
    id: str | None = example(
        "2", "Null where it stands for many, which `name` counts, or is erased."
    )
    name: str = example("Bayern", "As it was called then.")
    event: Literal["created", "changed", "removed", "unchanged"] = example("changed")
    changes: list[FieldChange]


class AuditEntry(RowReply):
    at: Moment
    actor: str = example("key 1")
    actor_name: str = example("Herbarium desk")
    action: str = example("PATCH /api/v1/regions/bavaria")
    title: str = example("Change a region", "The action in words.")
    detail: dict[str, Any] = example({"region": "bavaria"}, "What was asked for.")
    things: list[AuditedThing] = Field(description="What it was done to.")

    @classmethod
    def of(cls, tx: Transaction, entry: tables.AuditEntry) -> Self:
        return cls.from_row(entry, actor_name=audit_log.actor_name(tx, entry))


class AuditPage(Page[AuditEntry]):
    pass
