"""Packs: a region's library as a model that answers on a phone."""

from leafwise_api.routes.blueprint import Routes

blueprint = Routes("packs", __doc__)
