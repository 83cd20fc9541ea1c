"""An answer as clients read it. It is stored with ids, and shown with today's names."""

from sqlalchemy import select

from leafwise_db.access.links import Links
from leafwise_db.jobs import queues
from leafwise_db.library import regions, species, specimens
from leafwise_db.schema.tables import Document, Identification, Species
from leafwise_db.state import Transaction

SIMILAR_SHOWN = 3

UNANSWERED: Document = {
    "verdict": None,
    "reason": None,
    "genus": None,
    "difference": None,
    "hint_would_help": False,
    "outline_only": False,
    "index_version": None,
    "library_revision": None,
    "results": [],
}


def answer_document(tx: Transaction, result: Document | None, lang: str, links: Links) -> Document:
    if result is None:
        return dict(UNANSWERED)
    candidates = result["results"]
    wanted = select(Species).where(Species.id.in_([each["species"] for each in candidates]))
    named = {each.id: species.get(tx, each.id) for each in tx.scalars(wanted).all()}
    shown = specimens.shown(tx, [id_ for each in candidates for id_ in each["similar"]])
    # Two candidates may have been merged since.
    scores: dict[Species, float] = {}
    similar: dict[Species, list[int]] = {}
    for candidate in candidates:
        each = named[candidate["species"]]
        scores[each] = min(1.0, scores.get(each, 0.0) + candidate["score"])
        similar.setdefault(each, []).extend(id_ for id_ in candidate["similar"] if id_ in shown)
    results = [
        {
            "species": species.document(each, lang),
            "score": scores[each],
            "similar": [
                specimens.public_document(shown[id_], links)
                for id_ in similar[each][:SIMILAR_SHOWN]
            ],
        }
        for each in sorted(scores, key=scores.__getitem__, reverse=True)
    ]
    return result | {"results": results}


def document(
    tx: Transaction, identification: Identification, links: Links, lang: str | None = None
) -> Document:
    job = identification.job
    kept = job.state == "done" and not identification.expired
    return {
        "id": identification.id,
        "status": queues.status(job),
        "region": regions.slug_of(job.region),
        **answer_document(tx, identification.result, lang or identification.lang, links),
        "photos": [
            {
                "outline": photo.outline or [],
                "width": photo.width,
                "height": photo.height,
                "url": links.to(f"identifications/{job.id}/{photo.position}") if kept else None,
            }
            for photo in identification.photos
        ],
        "error": job.error,
        "created_at": identification.created_at,
    }
