"""Making an install ready for work."""

from leafwise.settings import Settings
from leafwise_db.schema import migrate
from leafwise_db.state import Nudge
from leafwise_worker import starter
from leafwise_worker.context import Context


def open_install(
    settings: Settings | None = None, nudge: Nudge | None = None, *, cached: bool = False
) -> Context:
    """The install's library, with the starter in it if this is its first start."""
    context = Context(migrate.open_state(settings or Settings(), nudge), cached=cached)
    starter.load_once(context)
    return context
