"""Packs."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import Count, RegionOrGlobal, example
from leafwise_db.library import packs, regions
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

_SHA256 = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"


class PackFile(BaseModel):
    name: str = example("model.onnx", "Save it under this name, beside the others.")
    size: int = example(131_072, "In bytes.")
    sha256: str = example(_SHA256, "A file that you hold with this checksum needs no download.")
    url: str = example(
        f"http://127.0.0.1:8000/api/v1/packs/global/files/{_SHA256}", "It needs your key."
    )


class Pack(BaseModel):
    region: RegionOrGlobal
    name: str = example("Bavaria", "The region's.")
    version: str | None = example("3f9a61c07be2d584", "Changes with any file. Null until built.")
    size: int = example(27_400_000, "Of its files, in bytes.")
    species: Count
    species_left_out: Count = Field(description="Those that are known by silhouettes alone.")
    leaves_on_paper_only: bool = Field(description="True for a library of silhouettes.")
    files: list[PackFile]
    runtime: list[PackFile] = Field(description="onnxruntime-web, gzipped, for the web app.")
    built_at: datetime | None = example("2026-05-17T09:30:00Z")

    @classmethod
    def of(cls, pack: tables.Pack, root: str = "/") -> Self:
        slug = regions.slug_of(pack.region)

        def listed(files: list[tables.Document]) -> list[PackFile]:
            folder = f"{root}api/v1/packs/{slug or 'global'}/files"
            return [PackFile(**each, url=f"{folder}/{each['sha256']}") for each in files]

        return cls(
            region=slug,
            name=pack.region.name,
            version=pack.version,
            size=sum(each["size"] for each in pack.files),
            species=pack.contents.get("species", 0),
            species_left_out=pack.contents.get("species_left_out", 0),
            leaves_on_paper_only=pack.contents.get("leaves_on_paper_only", False),
            files=listed(pack.files),
            runtime=listed(pack.runtime),
            built_at=pack.built_at,
        )


class ListedPack(Pack):
    status: Literal["ready", "building", "failed"] = Field(
        description="While it is `building` or `failed`, any earlier version is still served."
    )
    problem: str | None = example(None, "What the last build lacked. For admins of its region.")

    @classmethod
    def with_status(
        cls, tx: Transaction, pack: tables.Pack, root: str = "/", *, for_admin: bool = True
    ) -> Self:
        last = packs.last_job(tx, pack.region_id)
        error = last.error["detail"] if last and last.error else None
        is_open = last is not None and last.finished_at is None
        return cls(
            **dict(Pack.of(pack, root)),
            status="building" if is_open else "failed" if error or not pack.version else "ready",
            problem=(error or pack.problem) if for_admin else None,
        )


class PackList(BaseModel):
    items: list[ListedPack]
