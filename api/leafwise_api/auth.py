"""Who may call a route."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, TypeVar, cast

from flask import g, request

from leafwise.errors import ForbiddenError, InputError, LeafwiseError
from leafwise_api.service import caller, service, state
from leafwise_db import keys, regions
from leafwise_db.state import Transaction

View = TypeVar("View", bound=Callable[..., Any])

# A `global_admin` is an admin key that is not limited to regions.
Access = Literal["any_key", "admin", "global_admin"]

CLIENT_HEADER = "Leafwise-Client"
MAX_HEADER = 255


class UnauthorizedError(LeafwiseError):
    code = "unauthorized"


def header(name: str) -> str | None:
    value = request.headers.get(name, "").strip()
    if len(value) > MAX_HEADER:
        raise InputError(f"{name} may have at most {MAX_HEADER} characters.", "invalid_header")
    return value or None


def authenticate(secret: str) -> None:
    """Set the request's caller, and count the request against its limits."""
    with state().read() as tx:
        found = keys.authenticate(tx, secret, header(CLIENT_HEADER) or "")
    if found is None:
        raise UnauthorizedError("The key is unknown or revoked. Ask an admin for one.")
    g.caller = found
    g.requests_left = service().rate_limits.charge(
        found, request.remote_addr or "", makes_work=request.method == "POST"
    )


def requires(access: Access) -> Callable[[View], View]:
    """Goes above the input decorators, so that a stranger's upload is never read."""

    def decorate(view: View) -> View:
        @wraps(view)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secret.strip():
                raise UnauthorizedError("Send a key in the header `Authorization: Bearer KEY`.")
            authenticate(secret.strip())
            if access != "any_key" and caller().role != "admin":
                raise ForbiddenError("This needs an admin key.")
            if access == "global_admin" and caller().region_ids is not None:
                raise ForbiddenError(
                    "This needs an admin key that is not limited to regions.", "outside_region"
                )
            return view(*args, **kwargs)

        vars(guarded)["access"] = access
        return cast("View", guarded)

    return decorate


def own_region(tx: Transaction, slug: str | None) -> int:
    """The id of a region that the caller acts in; without a slug, of the global library."""
    region_id = regions.resolve(tx, slug)
    caller().require_region(region_id)
    return region_id


def visible_regions(tx: Transaction, slug: str | None) -> frozenset[int] | None:
    """What a list is narrowed to: the region asked for, or all that the caller acts in."""
    return frozenset([own_region(tx, slug)]) if slug else caller().region_ids
