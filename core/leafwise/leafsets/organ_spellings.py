"""The part of a plant that a photo shows, as tables spell it."""

from leafwise.leafsets.columns import header_key
from leafwise.photos.organs import ORGANS, Organ

_SPELLINGS: dict[Organ, str] = {
    "auto": "automatic any unknown",
    "leaf": "leaves foliage needle needles frond leafscan blatt blatter laub nadeln feuille "
    "feuilles hoja hojas folha foglia",
    "flower": "flowers flowering blossom blossoms bloom inflorescence catkin catkins blute bluten "
    "fleur fleurs flor flores fiore",
    "fruit": "fruits fruiting seed seeds cone cones berry berries nut nuts acorn acorns pod pods "
    "frucht fruchte zapfen fruto frutos frutto",
    "bark": "trunk stem rinde borke stamm ecorce tronc corteza tronco corteccia",
    "habit": "habitus entire whole wholeplant wholetree entireplant tree plant crown baum "
    "wuchsform port arbre porte arbol",
    "other": "branch branches twig twigs bud buds root roots thorn thorns zweig knospe sonstiges "
    "autre otro",
}
_BY_SPELLING = {word: organ for organ in ORGANS for word in (organ, *_SPELLINGS[organ].split())}


def organ_of(text: str) -> Organ | None:
    """None if the text names none."""
    return _BY_SPELLING.get(header_key(text))
