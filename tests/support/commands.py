"""The command line, on the install of an in-process service."""

import json
from contextlib import suppress
from unittest import mock

from click.testing import CliRunner
from sqlalchemy import update

from leafwise_cli.main import main
from leafwise_db.jobs import sweeper
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_worker.runtime import runner


class KilledError(BaseException):
    """Nothing in Leafwise catches it, so the database is left as a kill leaves it."""


class Commands:
    def __init__(self, local, environment):
        self.local, settings = local, local.state.settings
        names = ("home", "database_url", "model", "starter", "refit_delay_seconds", "kept_indexes")
        own = {name: getattr(settings, name) for name in names}
        given = {f"LEAFWISE_{name.upper()}": str(it) for name, it in own.items() if it is not None}
        self.environment = environment | given

    def invoke(self, *arguments):
        arguments = list(map(str, arguments))
        return CliRunner().invoke(main, arguments, env=self.environment, catch_exceptions=False)

    def __call__(self, *arguments):
        """All that it prints."""
        result = self.invoke(*arguments)
        assert result.exit_code == 0, result.output
        return result.output

    def json(self, *arguments):
        result = self.invoke(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    def killed(self, parts, *arguments):
        """Runs so many steps and chunks of its job, and dies holding the lease of the next."""
        run, left = runner.run, iter(range(parts))

        def run_or_die(context, lease):
            if next(left, None) is None:
                raise KilledError
            return run(context, lease)

        with mock.patch.object(runner, "run", run_or_die), suppress(KilledError):
            self(*arguments)

    def serve(self):
        """Does all that a service would, once every lease and delay has run out."""
        with self.local.state.write() as tx:
            tx.execute(update(Job).values(lease_until=now()))
        sweeper.reclaim(self.local.state)
        self.local.refit()
        self.local.refit()  # for the regions, after a refit of the global library

    def doctor(self, check):
        checks = json.loads(self.invoke("doctor", "--json").stdout)["checks"]
        return next(each["detail"] for each in checks if each["name"] == check)
