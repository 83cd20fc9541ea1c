"""The models that a library can be on."""

from typing import Self

from pydantic import BaseModel, Field

from leafwise.models.catalogue import CATALOGUE, OPERATORS, id_of
from leafwise_api.schemas.fields import example
from leafwise_db.library import models
from leafwise_db.state import Transaction


class Model(BaseModel):
    id: str = example("dinov2-small")
    active: bool = Field(description="The library is on it, or will be once it has leaves.")
    about: str = example("Quick, and good on paper and outdoors.")

    @classmethod
    def every(cls, tx: Transaction) -> list[Self]:
        """The catalogue's, the one in the settings, and those of the library's indexes."""
        named, current = tx.state.settings.model, models.current(tx)
        about = {model.id: model.about for model in CATALOGUE}
        ids = dict.fromkeys([*about, named, *sorted(map(id_of, models.kept(tx)))])
        active = named if current is None else id_of(current)
        return [cls(id=id_, active=id_ == active, about=about.get(id_, OPERATORS)) for id_ in ids]


class ModelList(BaseModel):
    items: list[Model]
