"""The web app and the admin console."""

from apiflask import APIBlueprint

blueprint = APIBlueprint("pages", __name__, enable_openapi=False)
