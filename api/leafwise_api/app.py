"""The app factory."""

from importlib.metadata import version

from apiflask import APIFlask
from flask_cors import CORS
from werkzeug.middleware.proxy_fix import ProxyFix

from leafwise.settings import MEGA
from leafwise_api import openapi, plantnet
from leafwise_api.http import problems, request_hooks
from leafwise_api.http.bodies import ApiRequest
from leafwise_api.http.long_polling import WaitingRoom
from leafwise_api.http.rate_limits import RateLimits
from leafwise_api.plantnet import routes as plantnet_routes
from leafwise_api.routes import (
    contributions,
    identifications,
    indexes,
    jobs,
    keys,
    leaf_sets,
    monitoring,
    observations,
    packs,
    pages,
    pictures,
    regions,
    senders,
    species,
    specimens,
    tree_files,
    trees,
)
from leafwise_api.routes.blueprint import IdConverter
from leafwise_api.service import Service
from leafwise_db.state import State

# In the order of the API's reference.
_BLUEPRINTS = (
    identifications.blueprint,
    contributions.blueprint,
    observations.blueprint,
    trees.blueprint,
    tree_files.blueprint,
    senders.blueprint,
    species.blueprint,
    regions.blueprint,
    leaf_sets.blueprint,
    leaf_sets.gatherings_blueprint,
    specimens.blueprint,
    specimens.suspects_blueprint,
    indexes.blueprint,
    packs.blueprint,
    jobs.blueprint,
    keys.blueprint,
    pictures.blueprint,
    plantnet_routes.blueprint,
    monitoring.blueprint,
    pages.blueprint,
)


def create_app(state: State) -> APIFlask:
    settings = state.settings
    app = APIFlask(
        __name__,
        title="Leafwise",
        version=version("leafwise"),
        docs_path=None,
        static_folder=None,  # type: ignore[arg-type]
    )
    app.config["MAX_CONTENT_LENGTH"] = round(settings.max_request_mb * MEGA)
    app.extensions["leafwise"] = Service(state, WaitingRoom(state), RateLimits(settings))
    app.url_map.converters["id"] = IdConverter
    app.url_map.merge_slashes = False
    app.json.sort_keys = False  # type: ignore[attr-defined]
    request_hooks.install(app)
    app.request_class = ApiRequest
    problems.install(app)
    openapi.install(app)
    for blueprint in _BLUEPRINTS:
        app.register_blueprint(blueprint)
    if origins := settings.cors_origins.replace(",", " ").split():
        CORS(
            app,
            resources=[r"/api/.*", r"/v2/.*"],
            origins=origins,
            expose_headers=[
                "Content-Range",
                "ETag",
                "Leafwise-Ignored",
                "Location",
                "Retry-After",
                request_hooks.REQUEST_ID_HEADER,
                plantnet.IDENTIFICATION_HEADER,
            ],
            max_age=3600,
        )
    if proxies := settings.trusted_proxies:
        app.wsgi_app = ProxyFix(  # type: ignore[method-assign]
            app.wsgi_app, x_for=proxies, x_proto=1, x_host=1, x_prefix=1
        )
    return app
