"""A register's file: the report of an import, and what an export is asked for."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise.registers.columns import FIELDS
from leafwise.registers.records import UnclearError
from leafwise.registers.writing import Format
from leafwise_api.schemas.fields import Count, Latitude, Longitude, RegionOrGlobal, example
from leafwise_api.schemas.trees import TreeFilter
from leafwise_db.trees import imports

_SOME = f"The first {imports.MAX_REMARKS:,}."


class RowRemark(BaseModel):
    line: int = example(17)
    tree_id: str | None = example("42")
    reason: str = example("Line 9 has the same number.")


class RegisterColumn(BaseModel):
    heading: str = example("Stammumfang")
    field: str = example("girth_cm", "What it was taken for. `other` is kept as it is.")


class QuestionChoice(BaseModel):
    value: str = example("diameter_in=dbh")
    label: str = example("diameter in inches")


class RegisterQuestion(BaseModel):
    option: Literal["column", "crs", "layer"] = example("column", "The field that answers it.")
    message: str = example("The column 'dbh' gives no unit. Its middle value is 9.")
    choices: list[QuestionChoice]


class PreviewedTree(BaseModel):
    tree_id: str = example("42")
    scientific_name: str | None = example("Tilia cordata")
    latitude: Latitude
    longitude: Longitude
    girth_cm: float | None = example(142)
    height_m: float | None = example(11.5)
    change: imports.Change = example("created")


class RegisterReport(BaseModel):
    dry_run: bool
    region: RegionOrGlobal
    regions: list[str] = example(["bavaria"], "An export may have the trees of several.")
    created: Count
    updated: Count
    unchanged: Count
    skipped: list[RowRemark] = Field(description=f"Rows that were not imported. {_SOME}")
    skipped_count: Count
    warnings: list[RowRemark] = Field(description=f"Of rows that were imported. {_SOME}")
    warning_count: Count
    conflicts: list[RowRemark] = Field(description=f"Where the file is too old. {_SOME}")
    conflict_count: Count
    changes: list[RowRemark] = Field(description=f"Of the updated trees. {_SOME}")
    change_count: Count
    columns: list[RegisterColumn]
    fields: list[str] = example(["tree_id", "girth_cm"], "All that a column can be taken for.")
    crs: str | None = example("EPSG:25832")
    notes: list[str] = example([], "What the reader chose or assumed.")
    new_species: list[str] = example(["Tilia cordata"])
    questions: list[RegisterQuestion] = Field(
        description="In a dry run. While there are any, no row is read."
    )
    preview: list[PreviewedTree] = Field(description="In a dry run: trees from all over the file.")
    bbox: list[float] | None = example([9.9, 49.7, 10.0, 49.8], "West, south, east and north.")
    job: str | None = example(None, "When this job is done, the species answer by name.")

    @classmethod
    def of(cls, outcome: imports.Outcome, *, dry_run: bool) -> Self:
        def remarks(kind: imports.RemarkKind) -> list[RowRemark]:
            found = sorted(outcome.remarks[kind], key=lambda each: each.line)
            return [RowRemark(**each._asdict()) for each in found]

        return cls(
            dry_run=dry_run,
            region=next(iter(outcome.regions), None),
            regions=[slug or "global" for slug in outcome.regions],
            created=outcome.counts["created"],
            updated=outcome.counts["updated"],
            unchanged=outcome.counts["unchanged"],
            skipped=remarks("skipped"),
            skipped_count=outcome.counts["skipped"],
            warnings=remarks("warnings"),
            warning_count=outcome.counts["warnings"],
            conflicts=remarks("conflicts"),
            conflict_count=outcome.counts["conflicts"],
            changes=remarks("changes"),
            change_count=outcome.counts["changes"],
            columns=[RegisterColumn(heading=text, field=name) for text, name in outcome.columns],
            fields=list(FIELDS),
            crs=outcome.crs,
            notes=outcome.notes,
            new_species=outcome.new_species,
            questions=[],
            preview=[
                PreviewedTree.model_validate(it | {"latitude": it["lat"], "longitude": it["lon"]})
                for it in outcome.preview
            ],
            bbox=list(outcome.bbox) if outcome.bbox else None,
            job=outcome.job,
        )

    @classmethod
    def asking(cls, unclear: UnclearError) -> Self:
        report = cls.of(imports.Outcome(columns=unclear.columns), dry_run=True)
        for each in unclear.questions:
            choices = [QuestionChoice(value=k, label=v or k) for k, v in each.choices.items()]
            report.questions.append(
                RegisterQuestion(option=each.option, message=each.message, choices=choices)
            )
        return report


class TreeExportQuery(TreeFilter):
    format: Format = "csv"
    exact: bool = Field(False, description="Give the places of sensitive trees too.")
