"""The words in which registers say that a tree stands, is gone, or was planted."""

import re
from functools import lru_cache
from typing import Literal

from leafwise.leafsets.tables.columns import header_key
from leafwise.registers.columns import Layout

Site = Literal["standing", "gone", "vacant"]

# Whole cells, in the form that `header_key` gives. A dead tree still stands.
_SITES: dict[Site, re.Pattern[str]] = {
    "vacant": re.compile(
        r"(vacant|empty|potential|planting|plantable|proposed)(planting|tree)?"
        r"(site|space|pit|spot|well)?(small|medium|large)?|notree|leerstelle|fehlstelle|keinbaum"
        r"|(freier|leerer)(baum)?standort|pflanzstelle|jungbaumwirdgepflanzt"
        r"|emplacement(vide|libre|vacant)|(alcorque)?vacio|marra|legeplantplaats|geenboom"
    ),
    "gone": re.compile(
        r"gone|(tree)?(stump|removed|felled)(only)?|(baum)?(stumpf|stubben)|gefallt|gefaellt"
        r"|entfernt|gerodet|souche|abattu|stobbe|stronk|gekapt|verwijderd|tocon|talado|abbattuto"
    ),
    "standing": re.compile(
        r"standing(dead)?|alive|living|live|dead|active|existing|present|inservice|lebend|vorhanden"
        r"|stehend|bestand|abgestorben|tot|vivant|mort|enplace|levend|dood|aanwezig|vivo|muerto"
    ),
}
_YES = re.compile(r"(?i)true|yes|y|t|1|ja|j|wahr|oui|vrai|s[ií]|planted")
_NO = re.compile(r"(?i)false|no|n|f|0|nein|falsch|non|faux|nee|wild")
_YEAR = re.compile(r"\b(1[5-9]|20)\d\d\b")

# In order of preference.
_STATE = "state status treestatus currentstatus baumstatus statut etat estado stato toestand"
_PLANTED = """planted gepflanzt geplant plante plantado yearplanted plantyear plantingyear
    dateplanted plantdate planteddate plantingdate pflanzjahr pflanzdatum plantjaar jaarvanaanleg
    anneeplantation anneedeplantation dateplantation datedeplantation fechaplantacion"""


@lru_cache(maxsize=4096)
def site(text: str) -> Site | None:
    key = header_key(text)
    return next((each for each, words in _SITES.items() if words.fullmatch(key)), None)


def truth(text: str) -> bool | None:
    return True if _YES.fullmatch(text) else False if _NO.fullmatch(text) else None


def has_year(text: str) -> bool:
    return bool(_YEAR.search(text))


def find_columns(layout: Layout) -> None:
    """Only where its cells bear a heading out: a "state" may be New York."""
    for at in layout.headed(_STATE):
        if layout.column("state") is None and any(map(site, set(layout.values(at)))):
            layout.fields[at] = "state"
    for at in layout.headed(_PLANTED):
        values = set(layout.values(at))
        if layout.column("planted") is None and any(truth(it) or has_year(it) for it in values):
            layout.fields[at] = "planted"
