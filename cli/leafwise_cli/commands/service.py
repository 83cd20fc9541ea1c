"""Running the service: `leafwise serve` for all of it, or `api` and `worker` to scale out.

The API's process imports this module, so what loads OpenCV or ONNX is imported where it is used.
"""

import errno
import shlex
import socket
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import Any, TypeVar

import click

from leafwise import logs
from leafwise.settings import Settings
from leafwise_db.access import keys
from leafwise_db.jobs import workers as worker_rows
from leafwise_db.library import revisions
from leafwise_db.state import Nudge, State

Command = TypeVar("Command", bound=Callable[..., Any])

# The children of a service that was just killed take a moment to let go of its port.
_RELEASE_SECONDS = 3
_START_SECONDS = 60
_MAX_DEFAULT_WORKERS = 4


def _address_options(command: Command) -> Command:
    host = click.option("--host", default="127.0.0.1", show_default=True)
    port = click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
    return host(port(command))


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + _RELEASE_SECONDS
    while True:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > deadline:
                raise click.ClickException(
                    f"Cannot listen on {_address(host, port)}: {error.strerror}. "
                    "Try another --port."
                ) from error
            time.sleep(0.1)
        else:
            return


@click.command()
@_address_options
@click.option("--workers", type=click.IntRange(1), help="Processes. Default: one a core, up to 4.")
def serve(host: str, port: int, workers: int | None) -> None:
    """Run the whole service. It needs no settings, database server or Redis."""
    from joblib import cpu_count

    from leafwise_api.http.rate_limits import RateLimits
    from leafwise_worker.runtime import embedded, processes
    from leafwise_worker.runtime.startup import open_install
    from leafwise_worker.search.describers import fetch_weights

    # The embedded runner has no use for a broker, whatever the environment says.
    settings = Settings().model_copy(update={"broker_url": None})
    logs.configure(settings)
    RateLimits(settings)  # a wrong limit ends the command here, with its cause
    _require_free(host, port)
    nudge = processes.PipeNudge()
    context = open_install(settings, nudge)
    weights_problem = fetch_weights(settings)
    origin = f"http://{_address('127.0.0.1' if host in ('0.0.0.0', '::') else host, port)}"
    embedded.supervise(
        context,
        nudge,
        workers or min(cpu_count(), _MAX_DEFAULT_WORKERS),
        weights_problem,
        partial(processes.spawn, _run_api, settings, _address(host, port), nudge),
        on_start=partial(_greet, context.state, host, port, origin, weights_problem),
    )


def _greet(state: State, host: str, port: int, origin: str, weights_problem: str | None) -> None:
    from leafwise.imaging.drawing import sample_photo

    _wait_until_listening(host, port)
    with state.write() as tx:
        install = revisions.lock(tx)
        first_start, install.welcomed = not install.welcomed, True
        # A file, a pipe or a journal keeps what it is given, so only a terminal is shown keys.
        if shows_keys := first_start and sys.stdout.isatty():
            admin = keys.create(tx, "admin", "First admin")[1]
            app = keys.create(tx, "app", "Web app")[1]
    click.echo(f"\nLeafwise is running at {origin}, with its data in {state.settings.home}")
    if not first_start:
        click.echo(f"For a new key: leafwise keys create --role {'|'.join(keys.ROLES)}\n")
        return
    if shows_keys:
        click.echo(
            f"\nAdmin key, shown only now: {admin}\n\n"
            f"Web app:  {keys.app_link(origin, app)}\n"
            f"Console:  {origin}/admin#key={admin}"
        )
    else:
        admin = "$KEY"
        click.echo(
            "\nThis is not a terminal, so no key is shown. Make one, with the same settings:\n"
            "  KEY=$(leafwise keys create --role admin)\n\n"
            f"Console:  {origin}/admin (its page Keys makes links to the web app)"
        )
    sample = state.settings.home / "drawn-leaf.jpg"
    sample.parent.mkdir(parents=True, exist_ok=True)
    sample.write_bytes(sample_photo())
    curl = f'curl -sS -H "Authorization: Bearer {admin}"'
    route = f"{origin}/api/v1/identifications"
    click.echo(
        f"API docs: {origin}/docs\n\n"
        "Send a drawn sample leaf:\n"
        f"  {curl} -F {shlex.quote(f'photo=@{sample}')} {route}\n"
        "Then ask for the result, with the id from the reply:\n"
        f"  {curl} '{route}/ID?wait=25'\n\n"
        "To give it photos of the trees of your place, open the console, or run\n"
        "  leafwise gather --region munich --near 48.14,11.58\n"
    )


def _run_api(settings: Settings, bind: str, nudge: Nudge) -> None:
    """The API process of `leafwise serve`."""
    from leafwise_api.server import Server

    Server(settings, bind, lambda: nudge).run()


def _wait_until_listening(host: str, port: int) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return
        time.sleep(0.05)


@click.command()
@_address_options
def api(host: str, port: int) -> None:
    """Run the API alone, for PostgreSQL, Redis and `leafwise worker`."""
    from leafwise_api.http.rate_limits import RateLimits
    from leafwise_api.server import Server
    from leafwise_db.schema import migrate
    from leafwise_worker.runtime import broker

    settings = Settings()
    logs.configure(settings)
    # Wrong settings end the command here, and not in a process that gunicorn starts again.
    broker.celery_app(settings)
    RateLimits(settings)
    _require_free(host, port)
    migrate.open_state(settings).close()
    Server(settings, _address(host, port), lambda: broker.BrokerNudge(settings)).run()


@click.command()
@click.option("--concurrency", type=click.IntRange(1), help="Processes. Default: one a core.")
@click.option("--check", is_flag=True, help="Start none; fail unless one runs on this host.")
def worker(concurrency: int | None, check: bool) -> None:
    """Run a worker. Start as many as you like, on any machine."""
    settings = Settings()
    if check:
        _require_running(settings)
        return

    from joblib import cpu_count

    from leafwise_worker.runtime.celery_worker import run_worker

    logs.configure(settings)
    run_worker(settings, concurrency or cpu_count())


def _require_running(settings: Settings) -> None:
    with closing(State(settings)) as state, state.read() as tx:
        if not any(map(worker_rows.is_on_this_host, worker_rows.alive(tx))):
            raise click.ClickException("No worker on this host has reported lately.")
