"""Logs on standard error, each line with the id of the request that caused it."""

import json
import logging
import re
import sys
import threading
from contextvars import ContextVar
from datetime import UTC, datetime

from leafwise.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

# Libraries quote a request's URL in their errors, and the Pl@ntNet routes take a key there.
_SECRET = re.compile(r"lw_[0-9a-f]{48}|(?<=api-key=)[\w%.~-]+|(?<=signature=)\w+")


class TextFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("[hidden]", super().format(record))


class JsonFormatter(logging.Formatter):
    """One JSON object a line. A record's `fields` extra is merged into it."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "process": record.process,
            "message": record.getMessage(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return _SECRET.sub("[hidden]", json.dumps(line, default=str))


def configure(settings: Settings) -> None:
    """Log as a service does: text on a terminal and JSON elsewhere, unless the settings say."""
    as_text = settings.log_format == "text" or (
        settings.log_format == "auto" and sys.stderr.isatty()
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("leafwise", "leafwise_db", "leafwise_worker", "leafwise_api", "leafwise_cli"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.captureWarnings(True)
    threading.excepthook = _log_uncaught


def _log_uncaught(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("A thread failed", exc_info=failure.exc_value)
