"""What Pl@ntNet's clients send and read."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, RootModel, WithJsonSchema
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema

from leafwise_api.plantnet.organs import NATIVE
from leafwise_api.schemas.fields import (
    Count,
    Credit,
    Fields,
    Id,
    Language,
    Latitude,
    Licence,
    Link,
    Longitude,
    Share,
    Text,
    TopK,
    example,
)
from leafwise_api.schemas.forms import Photos

Organ = Annotated[str, WithJsonSchema({"type": "string", "enum": list(NATIVE)})]
# A repeated field, of which APIFlask passes on only the first value: the view reads them all.
Organs = Annotated[
    Any,
    PlainValidator(lambda first: first, list[Organ]),
    Field(description="One for each image, or none at all."),
]


class _Query(Fields):
    lang: Language = Field("en", description="Of the common names.")
    type: Text | None = Field(None, description="Accepted and ignored.")


class IdentifyQuery(_Query):
    # The document has it in the form alone: a generated client cannot have two of one name.
    organs: SkipJsonSchema[Organs] = None
    nb_results: TopK = Field(10, alias="nb-results", description="How many species.")
    include_related_images: bool = Field(False, alias="include-related-images")
    no_reject: bool = Field(
        False, alias="no-reject", description="Without a plant, give empty `results` and not 404."
    )


class PlantNetForm(Fields):
    images: Photos
    organs: Organs = None


class ProjectsQuery(_Query):
    lat: Latitude | None = Field(None, description="With `lon`: only the regions that hold it.")
    lon: Longitude | None = None


class SpeciesQuery(_Query):
    prefix: Text = Field("", description="The start of the scientific name.")
    page: Id = 1
    page_size: Id | None = Field(None, alias="pageSize", description="Without it, all species.")


class _Reply(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class PlantNetTaxon(_Reply):
    scientific_name_without_author: str = example("Acer rubrum")
    scientific_name_authorship: str = example("L.")
    scientific_name: str = example("Acer rubrum L.")


def _higher_taxon(name: str) -> Any:
    names = {"scientificNameWithoutAuthor": name, "scientificName": name}
    return example(names | {"scientificNameAuthorship": ""}, "Empty names if it is not known.")


class PlantNetSpecies(PlantNetTaxon):
    genus: PlantNetTaxon = _higher_taxon("Acer")
    family: PlantNetTaxon = _higher_taxon("Sapindaceae")
    common_names: list[str] = example(["red maple"])


class PlantNetGbif(_Reply):
    id: str = example("3189883")


class PlantNetDate(_Reply):
    timestamp: int = example(1779010200000, "Milliseconds since 1970.")
    string: str = example("May 17, 2026")


class PlantNetSizes(_Reply):
    o: Link
    m: Link
    s: Link


class PlantNetImage(_Reply):
    organ: Organ = example("leaf", "`other` where it is not known.")
    author: Credit
    license: Licence
    citation: str = example("Example Herbarium, CC BY 4.0")
    source_url: str | None = Field(
        None, exclude_if=lambda value: value is None, description="Not Pl@ntNet's; if it is known."
    )
    date: PlantNetDate = Field(description="When the leaf joined the library.")
    url: PlantNetSizes


class PlantNetResult(_Reply):
    score: Share
    species: PlantNetSpecies
    gbif: PlantNetGbif | None = Field(
        None, exclude_if=lambda value: value is None, description="If it is known."
    )
    images: list[PlantNetImage] | None = Field(
        None, exclude_if=lambda value: value is None, description="With `include-related-images`."
    )


class PlantNetQuestion(_Reply):
    project: str = example("all")
    images: list[str] = example(["6f1c0e0a8f5d4b6e9a7c3d2b1e0f9a8c-0"])
    organs: list[Organ] = example(["leaf"])
    include_related_images: bool = example(True)
    no_reject: bool


class PlantNetOrgan(_Reply):
    """The organ that was sent, or `leaf` if one was traced. Else it is `other`, with score 0."""

    image: str = example("6f1c0e0a8f5d4b6e9a7c3d2b1e0f9a8c-0")
    filename: str = example("leaf.jpg")
    organ: Organ = example("leaf")
    score: float = example(1.0)


class PlantNetIdentification(_Reply):
    query: PlantNetQuestion
    predicted_organs: list[PlantNetOrgan]
    language: str = example("en")
    prefered_referential: str = example("all")  # Pl@ntNet's spelling
    best_match: str = example("Acer rubrum L.")
    results: list[PlantNetResult]
    version: str = example("Leafwise 0.4.0 (index 7)")
    remaining_identification_requests: int = example(299, "Until the rate limit's window ends.")


class PlantNetProject(_Reply):
    id: str = example("bavaria")
    title: str = example("Bavaria")
    description: str = example("The global library and leaves from Bavaria")
    species_count: Count


class PlantNetListedSpecies(_Reply):
    id: str = example("12")
    scientific_name_without_author: str = example("Acer rubrum")
    scientific_name_authorship: str = example("L.")
    common_names: list[str] = example(["red maple"])
    gbif_id: int | None = example(3189883)


class PlantNetLanguages(RootModel[list[str]]):
    root: list[str] = example(["de", "en"])


class PlantNetError(_Reply):
    status_code: int = example(404)
    error: str = example("Not Found")
    message: str = example("Species not found")
