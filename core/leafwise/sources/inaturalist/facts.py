"""A species' family, common names and description."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html.parser import HTMLParser

from leafwise.leafsets.checklists.common_names import language_code
from leafwise.sources.addresses import web_link
from leafwise.sources.inaturalist.client import INaturalist, Page, Taxon
from leafwise.sources.inaturalist.species import Species

IDS_PER_REQUEST = 30  # the most that the API takes
_LONGEST_DESCRIPTION = 600
_NO_LANGUAGE = ("sci", "und")


@dataclass(frozen=True)
class SpeciesFacts:
    taxon_id: int
    name: str
    family: str
    common_names: dict[str, list[str]]  # by language code, the usual name first
    description: str  # plain text
    description_credit: str
    link: str
    credit: str  # for the family and the names
    source_url: str


def species_facts(api: INaturalist, taxon_ids: Sequence[int]) -> list[SpeciesFacts]:
    facts = []
    for start in range(0, len(taxon_ids), IDS_PER_REQUEST):
        ids = ",".join(map(str, taxon_ids[start : start + IDS_PER_REQUEST]))
        page = api.page(Page[Taxon], f"taxa/{ids}", {"all_names": "true"})
        facts += [_facts(taxon) for taxon in page.results]
    return facts


def brief_facts(species: Species) -> SpeciesFacts:
    """What a list of species says of each, with no further request."""
    taxon = Taxon(id=species.taxon_id, name=species.name, preferred_common_name=species.common_name)
    return replace(_facts(taxon), link="")


def _facts(taxon: Taxon) -> SpeciesFacts:
    names: dict[str, dict[str, None]] = {}
    if taxon.preferred_common_name:
        names["en"] = {taxon.preferred_common_name: None}
    for name in taxon.names:
        if name.name and name.is_valid and name.locale not in _NO_LANGUAGE:
            names.setdefault(language_code(name.locale), {})[name.name] = None
    description = _description(taxon.wikipedia_summary)
    page = f"https://www.inaturalist.org/taxa/{taxon.id}"
    return SpeciesFacts(
        taxon_id=taxon.id,
        name=taxon.name,
        family=next((each.name for each in taxon.ancestors if each.rank == "family"), ""),
        common_names={language: list(found) for language, found in names.items()},
        description=description,
        description_credit="Wikipedia, CC BY-SA" if description else "",
        link=web_link(taxon.wikipedia_url) or page,
        credit="iNaturalist",
        source_url=page,
    )


class _Text(HTMLParser):
    text = ""

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # not within a script or a style
            self.text += data


def _description(summary: str) -> str:
    parser = _Text()
    parser.feed(summary)
    parser.close()
    text = textwrap.shorten(parser.text, _LONGEST_DESCRIPTION, placeholder="…")
    return text if re.search(r"\w", text) else ""
