"""The entry point. A command's module is imported only when that command runs."""

import pkgutil
from typing import Any

import click
from pydantic import ValidationError

from leafwise.errors import LeafwiseError

# Each command's module in `leafwise_cli.commands`, and its name there.
_COMMANDS = {
    "api": "service:api",
    "backup": "maintenance:backup",
    "contributions": "contributions:command",
    "doctor": "maintenance:doctor",
    "evaluate": "evaluate:command",
    "experiment": "experiment:command",
    "features": "features:command",
    "gather": "imports:gather",
    "identify": "identify:command",
    "import": "imports:import_",
    "indexes": "indexes:command",
    "jobs": "jobs:command",
    "keys": "keys:command",
    "measure": "measure:command",
    "migrate": "maintenance:migrate_",
    "models": "models:command",
    "observations": "observations:command",
    "pack": "packs:pack",
    "packs": "packs:command",
    "regions": "regions:command",
    "reindex": "indexes:reindex",
    "restore": "maintenance:restore",
    "sample": "identify:sample",
    "segment": "segment:command",
    "senders": "senders:command",
    "serve": "service:serve",
    "sets": "sets:command",
    "species": "species:command",
    "specimens": "specimens:command",
    "study": "study:command",
    "trees": "trees:command",
    "worker": "service:worker",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        place = _COMMANDS.get(cmd_name)
        return pkgutil.resolve_name(f"leafwise_cli.commands.{place}") if place else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LeafwiseError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except ValidationError as error:
            if error.title != "Settings":
                raise
            faults = (f"LEAFWISE_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise click.ClickException("; ".join(faults)) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="leafwise")
def main() -> None:
    """Leafwise identifies leaves from photos, against a library that you own."""
