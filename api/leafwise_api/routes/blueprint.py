"""How a route is declared, and the replies that many routes give."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar, get_type_hints

from apiflask import APIBlueprint
from flask import url_for
from pydantic import BaseModel
from werkzeug.routing import IntegerConverter

from leafwise_api.http.auth import ENTRY_PARAMETERS, IDEMPOTENCY_HEADER, Access, admit, header
from leafwise_api.http.ignored_fields import name_ignored
from leafwise_api.schemas.contributions import AcceptedContribution
from leafwise_api.schemas.fields import Accepted
from leafwise_api.service import state
from leafwise_db.schema.tables import Job

View = TypeVar("View", bound=Callable[..., Any])
Reply = tuple[BaseModel, int, dict[str, str]]

# By the name of a view's parameter, where APIFlask finds its value.
_LOCATIONS = {"body": "json", "form": "files", "query": "query"}


class IdConverter(IntegerConverter):
    """A number that a database can hold."""

    regex = r"[0-9]{1,18}"


class Routes(APIBlueprint):
    def __init__(
        self, name: str, description: str | None, prefix: str = "/api/v1", title: str = ""
    ) -> None:
        tag = {"name": title or name.replace("_", " ").capitalize(), "description": description}
        super().__init__(name, __name__, tag=tag, url_prefix=prefix)

    def on(
        self,
        route: str,
        access: Access,
        reply: Any = None,
        status: int = 200,
        *,
        media_types: Collection[str] = (),
        refusals: Collection[int] = (),
        name: str | None = None,
    ) -> Callable[[View], View]:
        """Serve a route such as "GET /things/<id>" with a view.

        The view is given what its parameters name: `query`, `form` and `body`, checked against
        their annotations; `idempotency_key`; and first, `tx`, a transaction that lasts while the
        view runs and that writes unless the method is GET. It returns an instance of `reply`, a
        response in one of `media_types`, or else nothing, which is a 204. `refusals` are the
        error statuses that the OpenAPI document cannot tell from the route's access and inputs.
        Generated clients name their methods after the view, or after `name` if that is given.
        """
        method, path = route.split()

        def register(view: View) -> View:
            parameters = get_type_hints(view)
            handler = _in_transaction(view, method) if "tx" in parameters else view
            if not media_types:
                handler = self.output(reply or {}, status if reply else 204)(handler)
            inputs = {each: parameters[each] for each in _LOCATIONS if each in parameters}
            for each, schema in inputs.items():
                handler = self.input(schema, _LOCATIONS[each], each)(handler)

            @wraps(handler)
            def guarded(**arguments: Any) -> Any:
                admit(access)  # first, so that a stranger's upload is never read
                name_ignored(inputs, ENTRY_PARAMETERS.get(access, ()))
                if "idempotency_key" in parameters:
                    arguments["idempotency_key"] = header(IDEMPOTENCY_HEADER)
                return handler(**arguments)

            vars(guarded).update(access=access, media_types=media_types, refusals=refusals)
            self.add_url_rule(path, name, guarded, methods=[method])
            return view

        return register


def _in_transaction(view: Callable[..., Any], method: str) -> Callable[..., Any]:
    @wraps(view)
    def run(**arguments: Any) -> Any:
        with state().read() if method == "GET" else state().write() as tx:
            return view(tx, **arguments)

    return run


def accepted(endpoint: str, reply: Accepted | AcceptedContribution) -> Reply:
    return reply, 202, {"Location": url_for(endpoint, id=reply.id)}


def polled(reply: BaseModel, *, finished: bool) -> Reply:
    return reply, 200, {} if finished else {"Retry-After": "1"}


def queued(job: Job) -> Reply:
    """The reply to a request that started a long job."""
    return accepted("jobs.read", Accepted(id=job.id, status="queued"))
