"""`leafwise serve`: the whole service in one command."""

import shlex
from functools import partial

import click

from leafwise import logs
from leafwise.settings import Settings
from leafwise_cli import embedded_api
from leafwise_cli.listening import address, address_options, require_free
from leafwise_db.access import keys
from leafwise_db.library import revisions
from leafwise_db.state import State

_MAX_DEFAULT_WORKERS = 4


@click.command()
@address_options
@click.option("--workers", type=click.IntRange(1), help="Processes. Default: one a core, up to 4.")
def command(host: str, port: int, workers: int | None) -> None:
    """Run the whole service. It needs no settings, database server or Redis."""
    from joblib import cpu_count

    from leafwise_api.http.rate_limits import RateLimits
    from leafwise_worker.runtime import embedded, processes
    from leafwise_worker.runtime.startup import open_install
    from leafwise_worker.search.extractors import fetch_weights

    # The embedded runner has no use for a broker, whatever the environment says.
    settings = Settings().model_copy(update={"broker_url": None})
    logs.configure(settings)
    RateLimits(settings)  # a wrong limit ends the command here, with its cause
    require_free(host, port)
    nudge = processes.PipeNudge()
    context = open_install(settings, nudge)
    weights_problem = fetch_weights(settings)
    origin = f"http://{address('127.0.0.1' if host in ('0.0.0.0', '::') else host, port)}"
    embedded.supervise(
        context,
        nudge,
        workers or min(cpu_count(), _MAX_DEFAULT_WORKERS),
        weights_problem,
        partial(processes.spawn, embedded_api.run, settings, address(host, port), nudge),
        on_start=partial(_greet, context.state, host, port, origin),
    )


def _greet(state: State, host: str, port: int, origin: str) -> None:
    from leafwise.imaging.drawing import sample_photo

    embedded_api.wait_until_listening(host, port)
    with state.write() as tx:
        install = revisions.lock(tx)
        first_start, install.welcomed = not install.welcomed, True
        if first_start:
            admin = keys.create(tx, "admin", "First admin")[1]
            app = keys.create(tx, "app", "Web app")[1]
    click.echo(f"\nLeafwise is running at {origin}, with its data in {state.settings.home}")
    if not first_start:
        click.echo("For a new key: leafwise keys create --role app|contributor|admin\n")
        return
    sample = state.settings.home / "drawn-leaf.jpg"
    sample.parent.mkdir(parents=True, exist_ok=True)
    sample.write_bytes(sample_photo())
    curl = f"curl -sS -H 'Authorization: Bearer {admin}'"
    route = f"{origin}/api/v1/identifications"
    click.echo(
        f"\nAdmin key, shown only now: {admin}\n\n"
        f"Web app:  {keys.app_link(origin, app)}\n"
        f"Console:  {origin}/admin#key={admin}\n"
        f"API docs: {origin}/docs\n\n"
        "Send a drawn sample leaf:\n"
        f"  {curl} -F {shlex.quote(f'photo=@{sample}')} {route}\n"
        "Then ask for the result, with the id from the reply:\n"
        f"  {curl} '{route}/ID?wait=25'\n\n"
        "It knows only 100 outlines so far. For the trees of your place, open the console, or run\n"
        "  leafwise gather --region munich --near 48.14,11.58\n"
    )
