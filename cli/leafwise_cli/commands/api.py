"""`leafwise api`: the HTTP side of a scaled-out service."""

import click

from leafwise import logs
from leafwise.settings import Settings
from leafwise_cli.listening import address, address_options, require_free


@click.command()
@address_options
def command(host: str, port: int) -> None:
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
    require_free(host, port)
    migrate.open_state(settings).close()
    Server(settings, address(host, port), lambda: broker.BrokerNudge(settings)).run()
