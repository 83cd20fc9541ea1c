"""The entry point. A command's module is imported only when that command runs."""

import pkgutil
from typing import Any

import click
from pydantic import ValidationError

from leafwise.errors import LeafwiseError
from leafwise_cli import commands


class Commands(click.Group):
    """One command for each module of `leafwise_cli.commands`, which exports it as `command`."""

    def _modules(self) -> dict[str, str]:
        names = (module.name for module in pkgutil.iter_modules(commands.__path__))
        return {name.rstrip("_").replace("_", "-"): name for name in names}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = self._modules().get(cmd_name)
        return pkgutil.resolve_name(f"{commands.__name__}.{module}:command") if module else None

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
