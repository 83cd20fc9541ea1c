"""The part of a plant that a photo shows, as tables spell it."""

from leafwise.leafsets.columns import header_key

_SPELLINGS = {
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
ORGANS = tuple(_SPELLINGS)
_BY_SPELLING = {
    word: organ for organ, more in _SPELLINGS.items() for word in (organ, *more.split())
}


def organ_of(text: str) -> str | None:
    """One of `ORGANS`, or None if the text names none."""
    return _BY_SPELLING.get(header_key(text))
