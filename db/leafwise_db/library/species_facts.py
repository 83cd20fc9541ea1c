"""What is known of a species besides its name, and whose word counts where sources differ."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from sqlalchemy import ColumnElement, func

from leafwise.leafsets import read_checklist
from leafwise.models.starter import CHECKLIST
from leafwise_db.schema.tables import Species

FALLBACK_LANGUAGE = "en"

_GAPS = " -\u2010\u2013"  # a space, and hyphens
_TEXTS = ("family", "description", "description_source", "link", "names_source")


@dataclass(frozen=True)
class Facts:
    """None says nothing. From an admin, an empty value removes a fact."""

    family: str | None = None
    common_names: Mapping[str, Sequence[str]] = field(default_factory=dict)
    outside_ids: Mapping[str, str] = field(default_factory=dict)
    names_source: str | None = None
    description: str | None = None
    description_source: str | None = None
    link: str | None = None


def searchable(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("_", " ").casefold())
    return " ".join("".join(c for c in letters if not unicodedata.combining(c)).split())


def run_together(text: str) -> str:
    """Equal for "Spitz-Ahorn", "Spitz Ahorn" and "Spitzahorn"."""
    return "".join(letter for letter in searchable(text) if letter not in _GAPS)


def mentions(text: str) -> ColumnElement[bool]:
    """Whether any name of a species holds the text, whatever its hyphens and spaces."""
    names = Species.search_text.expression
    for gap in _GAPS:
        names = func.replace(names, gap, "", type_=names.type)
    return names.contains(run_together(text) or text, autoescape=True)


def all_common_names(species: Species) -> list[str]:
    return [name for names in species.common_names.values() for name in names]


def index_names(species: Species) -> None:
    names = (species.scientific_name, species.family, *species.synonyms, *all_common_names(species))
    species.search_text = "\n".join(dict.fromkeys(map(searchable, names)))


def in_language(common_names: Mapping[str, Sequence[str]], lang: str) -> list[str]:
    lang = lang.lower().replace("_", "-")
    for language in (lang, lang.partition("-")[0], FALLBACK_LANGUAGE):
        if language in common_names:
            return list(common_names[language])
    return []


def names_in(species: Species, lang: str) -> list[str]:
    return in_language(species.common_names, lang)


def of(species: Species) -> Facts:
    texts = {name: getattr(species, name) for name in _TEXTS}
    return Facts(common_names=species.common_names, outside_ids=species.outside_ids, **texts)


def edit(species: Species, facts: Facts) -> None:
    """Take an admin's word. What it changes, no source changes afterwards."""
    before = _flat(of(species))
    given = _flat(facts).items()
    changed = {key: new for key, new in given if (new or None) != (before.get(key) or None)}
    species.typed = sorted({*species.typed, *changed})
    if changed.get("description") == "":
        changed["description_source"] = ""
    _store(species, before | changed)


def absorb(species: Species, facts: Facts, *, overrule: bool) -> list[str]:
    """Take a source's word where nothing is known or, to `overrule`, where no admin typed it.

    Returns in words what was replaced, and what was kept against a source that overrules.
    """
    before, offered = _flat(of(species)), _flat(facts)
    credits = {key: offered.pop(key, "") for key in ("names_source", "description_source")}
    taken, notes = {}, []
    for key, new in offered.items():
        old, typed = before.get(key), key in species.typed
        if not new or new == old or (typed and not overrule):
            continue
        if isinstance(new, list) and (typed or not overrule):
            yields = not typed and all((key, each) in _starter_names() for each in old or ())
            new = _distinct([*new, *(old or ())] if yields else [*(old or ()), *new])
        elif typed or (old and not overrule):
            if overrule:
                notes.append(f"{_label(key)} stays {_quoted(old)} as typed, not {_quoted(new)}.")
            continue
        elif old and not (isinstance(new, list) and set(old) <= set(new)):
            notes.append(f"{_label(key)} changes from {_quoted(old)} to {_quoted(new)}.")
        if new != old:
            taken[key] = new
    if "description" in taken:
        taken["description_source"] = credits["description_source"]
    if any(map(_is_name, taken)) and "names_source" not in species.typed:
        others = any(
            old and old != offered.get(key) and key not in taken
            for key, old in before.items()
            if _is_name(key)
        )
        kept = species.names_source.split("; ") if others or not overrule else []
        taken["names_source"] = "; ".join(_distinct([*kept, str(credits["names_source"])]))
    if taken:
        _store(species, before | taken)
    return notes


# A fact by its key in `Species.typed`: "family", "common_names.de", "outside_ids.gbif".
_Flat = dict[str, str | list[str]]


def _flat(facts: Facts) -> _Flat:
    flat: _Flat = {name: text for name in _TEXTS if (text := getattr(facts, name)) is not None}
    for language, names in facts.common_names.items():
        flat[f"common_names.{language.lower().replace('_', '-')}"] = _distinct(names)
    return flat | {f"outside_ids.{source}": each for source, each in facts.outside_ids.items()}


def _store(species: Species, flat: _Flat) -> None:
    for name in _TEXTS:
        setattr(species, name, flat[name])
    for name in ("common_names", "outside_ids"):
        own = (key for key, value in flat.items() if value and key.startswith(f"{name}."))
        setattr(species, name, {key.partition(".")[2]: flat[key] for key in own})
    index_names(species)


@cache
def _starter_names() -> frozenset[tuple[str, str]]:
    """A model gave these, so any other source's go first. Not so in English: a species' first
    English name is a part of what its photos are compared with, and those vectors ship.
    """
    return frozenset(
        (f"common_names.{language}", name)
        for taxon in read_checklist(CHECKLIST)[0]
        for language, names in taxon.common_names.items()
        for name in names
        if language != FALLBACK_LANGUAGE
    )


def _is_name(key: str) -> bool:
    return key == "family" or key.startswith("common_names.")


def _distinct(names: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for name in filter(None, names):
        first.setdefault(name.casefold(), name)
    return list(first.values())


def _label(key: str) -> str:
    kind, _, part = key.partition(".")
    return {"common_names": f"the name in {part}", "outside_ids": f"the {part} id"}.get(
        kind, f"the {kind}"
    )


def _quoted(value: str | list[str] | None) -> str:
    text = ", ".join(value) if isinstance(value, list) else value or ""
    return f"'{text[:80]}{'…' if text[80:] else ''}'" if text else "empty"
