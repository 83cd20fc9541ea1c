"""One person's data: taking it away, and erasing it."""

from leafwise_api.routes.blueprint import Routes

blueprint = Routes("senders", __doc__)
