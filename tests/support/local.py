"""A whole service inside the test's process, on a real database, whose jobs run on request."""

import io

import requests
from sqlalchemy import update

from leafwise_api.app import create_app
from leafwise_db.access import keys
from leafwise_db.jobs import queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.startup import open_install
from tests.support.client import Client
from tests.support.remembering import remember

ORIGIN = "http://localhost"


class WsgiAdapter(requests.adapters.BaseAdapter):
    def __init__(self, app):
        self._app = app

    def send(self, request, **_):
        answer = self._app.test_client().open(
            request.url, method=request.method, headers=dict(request.headers), data=request.body
        )
        reply = requests.Response()
        reply.status_code, reply.url, reply.request = answer.status_code, request.url, request
        reply.headers.update(answer.headers)
        reply.raw = io.BytesIO(answer.get_data())
        answer.close()
        return reply

    def close(self):
        """It holds nothing."""


class Local:
    def __init__(self, settings):
        runner.use_one_thread()
        self.context = open_install(settings)
        remember(self.context)
        self.state = self.context.state
        self.app = create_app(self.state)
        with self.state.write() as tx:
            key = keys.create(tx, "admin")[1]
        self.admin = Client(ORIGIN, key, adapter=WsgiAdapter(self.app), work=self.work)

    def work(self):
        while any(runner.run_next(self.context, queue) for queue in queues.QUEUES):
            pass

    def refit(self):
        """Run the refits that are waiting out their delay."""
        with self.state.write() as tx:
            tx.execute(update(Job).where(Job.state == "queued").values(run_after=now()))
        self.work()

    def stored(self, folder=""):
        return sorted(path for path, _ in self.state.store.walk(folder))

    def close(self):
        self.context.close()
