"""The columns of a manifest that say where a photo came from, and which organ it shows."""

from leafwise.leafsets.files import UniqueNames
from leafwise.leafsets.tables.columns import find_columns, header_key
from leafwise.photos.organs import ORGANS, Organ

# Each key's spellings are in order of preference, in the form that `header_key` gives.
PROVENANCE = {
    "collector": "collector collectors collectorname collectedby recordedby leg observer sammler "
    "collecteur recolteur colector coletor",
    "date": "date eventdate collectiondate datecollected collectedon collected observedon "
    "datetaken datum sammeldatum funddatum fecha",
    "locality": "locality verbatimlocality location place site fundort ort standort localite lieu "
    "localidad",
    "voucher": "voucher vouchernumber voucherno voucherid catalognumber cataloguenumber "
    "herbariumnumber accessionnumber accession beleg belegnummer",
    "plant_id": "plantid organismid individualid treeid plantnumber plantno treenumber treeno "
    "individual plant tree",
    "credit": "credit credits photocredit attribution rightsholder copyright photographer creator "
    "urheber fotograf",
    "licence": "photolicence photolicense imagelicence imagelicense "
    "licence license licenceurl licenseurl rights lizenz licencia",
    "source_url": "sourceurl sourcelink sourcepage pageurl references",
    "organ": "organ organs plantorgan plantpart pflanzenteil organe organo",
}
_ORGAN_WORDS: dict[Organ, str] = {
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
_ORGAN_OF = {word: organ for organ in ORGANS for word in (organ, *_ORGAN_WORDS[organ].split())}


def organ_of(text: str) -> Organ | None:
    """The organ that a usual word for it means, such as "foliage" or "Blüte"."""
    return _ORGAN_OF.get(header_key(text))


def provenance_keys(header: list[str], taken: set[int]) -> dict[int, str]:
    """The key of each column that is not `taken`: one of `PROVENANCE`, or its own header."""
    keys = {}
    for key, spellings in PROVENANCE.items():
        if free := [at for at in find_columns(header, spellings) if at not in taken]:
            keys[free[0]] = key
    unique = UniqueNames()
    for key in keys.values():
        unique.claim(key)
    return {
        at: keys.get(at) or unique.claim(text or f"column {at + 1}")
        for at, text in enumerate(header)
        if at not in taken
    }
