"""Examining an install from this machine. It mends nothing, and makes no install that is absent."""

import hashlib
import importlib.util
import os
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from sqlalchemy import exc, func, select, text

from leafwise.errors import LeafwiseError, NotFoundError, UnavailableError
from leafwise.imaging import read_photo
from leafwise.imaging.drawing import sample_photo
from leafwise.models.describer import load_describer
from leafwise.models.lookup import find_model
from leafwise.settings import Settings
from leafwise_api.http.rate_limits import RateLimits
from leafwise_db import health
from leafwise_db.jobs import payloads, queues, workers
from leafwise_db.library import descriptors, models, species_lists, specimens
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import IndexVersion, Specimen
from leafwise_db.state import State, sqlite_file, tombstones_place
from leafwise_db.storage.store import FolderStore
from leafwise_worker.search import own_models

Status = Literal["ok", "warning", "error"]
Result = tuple[Status, str]

_LOW_DISK_BYTES = 1_000_000_000
_STUCK_AFTER = timedelta(minutes=2)
_PHOTOS_SAMPLED = 20


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str


def _finding(name: str, probe: Callable[[], Result]) -> Finding:
    try:
        return Finding(name, *probe())
    except (LeafwiseError, OSError, exc.DBAPIError) as error:
        # Unlike a client, the operator may read the driver's own words.
        cause = getattr(error, "orig", None) or getattr(error.__cause__, "orig", None) or error
        return Finding(name, "error", " ".join(str(cause).split()))


def examine(settings: Settings) -> Iterator[Finding]:
    yield _finding("settings", partial(_settings, settings))
    yield from _examine_install(settings)
    if settings.broker_url is not None:
        yield _finding("broker", partial(_broker, settings))
    yield _finding("model", partial(_model, settings))
    yield _finding("heic", _heic)


def _examine_install(settings: Settings) -> Iterator[Finding]:
    try:
        file = sqlite_file(settings)
        if file is not None and not file.exists():
            yield _not_yet_made(file)
            return
        state = State(settings)
    except (LeafwiseError, OSError) as error:
        yield Finding("install", "error", str(error))
        return
    with closing(state):
        yield (database := _finding("database", partial(_database, state)))
        yield (store := _finding("store", partial(_store, state)))
        if database.status == "error":
            return
        probes = {"workers": _workers, "queue": _queue, "jobs": _jobs, "library": _library}
        if store.status != "error":
            probes |= {"indexes": _indexes, "photos": _photos}
        for name, probe in probes.items():
            yield _finding(name, partial(probe, state))


def _not_yet_made(file: Path) -> Finding:
    nearest = next(folder for folder in file.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Finding("database", "error", f"{file} cannot be made. Set another LEAFWISE_HOME.")
    return Finding("database", "warning", f"{file} does not exist yet. `leafwise serve` makes it.")


def _settings(settings: Settings) -> Result:
    RateLimits(settings)  # refuses a limit that it cannot read
    if settings.broker_url is not None and settings.storage_url is None:
        return "warning", "With no LEAFWISE_STORAGE_URL, every process needs the same home."
    return "ok", "They are valid."


def _database(state: State) -> Result:
    migrate.require_current(state)
    with state.read() as tx:
        if state.is_sqlite:
            if (fault := tx.scalar(text("PRAGMA quick_check(1)"))) != "ok":
                return "error", f"The database file is damaged ({fault}). Restore a backup."
            return "ok", f"SQLite, at {state.engine.url.database}."
        skew = abs(
            (tx.execute(select(func.clock_timestamp())).scalar_one() - now()).total_seconds()
        )
    if skew > max(state.settings.lease_seconds / 4, 2):
        return "warning", f"Its clock and this machine's differ by {skew:.0f} s. Set up NTP."
    return "ok", f"PostgreSQL, database {state.engine.url.database}."


def _store(state: State) -> Result:
    store, path = state.store, queues.uploads_folder(secrets.token_hex(16))
    store.check()
    store.put(f"{path}/0", b"leaf")
    content = store.get(f"{path}/0")
    store.delete(path)
    if content != b"leaf":
        return "error", "A file came back from the store changed."
    try:
        state.tombstones.check()
    except UnavailableError as error:
        place = tombstones_place(state.settings)
        return "error", f"Deletions cannot be noted in {place}, for a restore to apply. {error}"
    if not isinstance(store, FolderStore):
        return "ok", "S3: a file was written, read and deleted."
    free = shutil.disk_usage(store.root).free
    detail = f"{store.root} has {free / 1e9:.1f} GB free."
    return "warning" if free < _LOW_DISK_BYTES else "ok", detail


def _broker(settings: Settings) -> Result:
    health.check_broker(settings)
    return "ok", "Redis answers."


def _workers(state: State) -> Result:
    with state.read() as tx:
        alive = workers.alive(tx)
    if not alive:
        return "warning", "None is running. Start `leafwise serve` or `leafwise worker`."
    for worker in alive:
        if worker.weights_problem:
            return "warning", f"{worker.name}: {worker.weights_problem} {models.WITHOUT_WEIGHTS}"
    return "ok", f"{len(alive)} running, with {sum(w.processes for w in alive)} processes in all."


def _queue(state: State) -> Result:
    with state.read() as tx:
        count, oldest = queues.backlog(tx).get(queues.PHOTOS, (0, now()))
    if (waited := now() - oldest) > _STUCK_AFTER:
        seconds = waited.total_seconds()
        return "warning", f"{count} photos wait, the oldest for {seconds:.0f} s. Add a worker."
    return "ok", f"{count} photos wait."


def _jobs(state: State) -> Result:
    with state.read() as tx:
        jobs, is_served = queues.under_way(tx), bool(workers.alive(tx))
    ordered = [job for job in jobs if not job.once]
    if is_served or not ordered:
        return "ok", f"{len(jobs)} imports, gatherings and re-indexes are under way or due."
    named = (f"{queues.job_name(it.kind, payloads.Import.of(it).name)} ({it.id})" for it in ordered)
    return "warning", (
        f"Unfinished, with no service running: {'; '.join(named)}. Unless a command is at work on "
        "it, run that again, or `leafwise jobs resume ID` or `cancel ID`. A service finishes it."
    )


def _library(state: State) -> Result:
    counts = select(func.count(), func.count(Specimen.species_id.distinct()))
    with state.read() as tx:
        leaves, species = tx.execute(counts.where(Specimen.state == "live")).one()
        version = models.current(tx)
        outdated = len(descriptors.outdated(tx, version, embeds=False)) if version else 0
        named = species_lists.count(tx, None) - species if models.knows_names(tx) else 0
        if not (leaves or named):
            return "warning", models.why_empty(tx)
    if outdated:
        return "warning", f"{outdated:,} leaves have older descriptors. Run `leafwise reindex`."
    by_name = f" It knows {named:,} species by name only." if named else ""
    return "ok", f"{leaves:,} leaves of {species:,} species.{by_name}"


def _indexes(state: State) -> Result:
    with state.read() as tx:
        active = tx.scalars(select(IndexVersion).where(IndexVersion.active)).all()
    for index in active:
        fault = None
        own_models.find(state, index.model)
        try:
            if hashlib.sha256(state.store.get(index.file)).hexdigest() != index.digest:
                fault = "is damaged"
        except NotFoundError:
            fault = "is missing"
        if fault:
            return "error", f"Index {index.id} {fault}. Run `leafwise reindex`."
    return "ok", f"{len(active)} active, with the right checksums."


def _photos(state: State) -> Result:
    some = select(Specimen.folder).where(Specimen.folder.is_not(None)).order_by(func.random())
    with state.read() as tx:
        folders = tx.scalars(some.limit(_PHOTOS_SAMPLED)).all()
    for folder in folders:
        read_photo(state.store.get(specimens.picture_path(str(folder), "photo")))
    return "ok", f"{len(folders)} of the library's photos were picked at random, and all decode."


def _model(settings: Settings) -> Result:
    try:
        if version := _version(settings):
            with closing(State(settings)) as state:
                model = own_models.find(state, version)
        else:
            model = find_model(settings.model, settings, download=False)
        describer = load_describer(model, settings, download=False)
    except UnavailableError as error:
        return "warning", f"{error} {models.WITHOUT_WEIGHTS}"
    if describer.look(read_photo(sample_photo()), specimen=True).description.vector is None:
        return "error", "No leaf was found in the drawn sample. Reinstall Leafwise."
    return "ok", f"{model.id} loads, and describes the drawn sample leaf."


def _version(settings: Settings) -> str | None:
    """The library's model, if its database can be read; another finding says if not."""
    with suppress(LeafwiseError, OSError, exc.DBAPIError):
        file = sqlite_file(settings)
        if file is None or file.exists():
            with closing(State(settings)) as state, state.read() as tx:
                return models.current(tx)
    return None


def _heic() -> Result:
    if importlib.util.find_spec("pillow_heif") is None:
        return "warning", "HEIC photos, which iPhones take, are refused. Install the heic extra."
    return "ok", "HEIC photos are read."
