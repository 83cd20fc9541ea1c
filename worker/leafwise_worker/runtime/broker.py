"""The Celery app, and nudging through it. API processes import this, so it loads no model."""

import logging
import os
import queue
import threading
from contextlib import suppress

from celery import Celery

from leafwise.errors import InputError
from leafwise.settings import Settings
from leafwise_db.jobs import redis_client

log = logging.getLogger(__name__)

TASK = "leafwise.work"
_TIMEOUT = 3
_OUTBOX = 100
_KEY_PREFIX = "leafwise:"
# Nudges wait only while every process is busy, and a busy one takes the next job unasked.
# Without this bound, Redis would grow for as long as the load lasts.
_ENOUGH_WAITING = 4


def celery_app(settings: Settings) -> Celery:
    if settings.broker_url is None:
        raise InputError(
            "Set LEAFWISE_BROKER_URL, such as redis://localhost:6379/0. "
            "To run without Redis, use `leafwise serve`."
        )
    redis_client.connect(settings.broker_url, _TIMEOUT).close()  # checks the URL's form
    # CELERY_* variables are meant for some other program, and would override the settings below.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    url = redis_client.plain_url(settings.broker_url)
    app = Celery("leafwise", broker=url, set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        # A worker holds no more nudges than it has processes, so an idle one gets the next.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        # A lost nudge only delays a job by a second, so publishing is never retried.
        task_publish_retry=False,
        broker_pool_acquire_timeout=_TIMEOUT,
        broker_connection_timeout=_TIMEOUT,
        broker_transport_options={
            "socket_timeout": _TIMEOUT,
            "socket_connect_timeout": _TIMEOUT,
            "global_keyprefix": _KEY_PREFIX,
            # Acknowledge in this process alone. One that timed out on a paused Redis would keep
            # its place in the prefetch for good, and the worker would never take another nudge.
            "ack_emulation": False,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        # A child loads the model and the index before it reports for work.
        worker_proc_alive_timeout=600,
    )
    return app


class BrokerNudge:
    """Publishes from a thread, so that no caller waits for Redis. Make one in each process."""

    def __init__(self, settings: Settings) -> None:
        self._app = celery_app(settings)
        self._redis = redis_client.connect(str(settings.broker_url), _TIMEOUT)
        self._outbox: queue.Queue[str] = queue.Queue(_OUTBOX)
        threading.Thread(target=self._publish, daemon=True).start()

    def __call__(self, queue_name: str) -> None:
        with suppress(queue.Full):
            self._outbox.put_nowait(queue_name)

    def _publish(self) -> None:
        reachable = True
        while True:
            name = self._outbox.get()
            try:
                if self._redis.llen(_KEY_PREFIX + name) < _ENOUGH_WAITING:
                    self._app.send_task(TASK, args=(name,), queue=name)
                reachable = True
            except Exception as error:
                if reachable:
                    log.warning(
                        "Could not reach the broker; workers will find the jobs by themselves: %s",
                        error,
                    )
                reachable = False
