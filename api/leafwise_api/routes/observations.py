"""Observations: trees that people chose to put on record."""

from leafwise_api.routes.blueprint import Routes

blueprint = Routes("observations", __doc__)
