"""Who may call a route."""

from dataclasses import replace
from typing import Literal

from flask import g, request

from leafwise.errors import ForbiddenError, InputError, LeafwiseError
from leafwise_api.http.links import PREFIX, Links
from leafwise_api.http.rate_limits import network
from leafwise_api.service import caller, service, state
from leafwise_db.access import keys
from leafwise_db.jobs import shares

# A `global_admin` is an admin key that is not limited to regions. `key_in_query` is any key, which
# may come as Pl@ntNet's clients send it. A `sharing_key` is any but an identify key.
Access = Literal[
    "public", "signed_link", "any_key", "key_in_query", "sharing_key", "admin", "global_admin"
]

CLIENT_HEADER = "Leafwise-Client"
IDEMPOTENCY_HEADER = "Idempotency-Key"
KEY_PARAMETER = "api-key"
MAX_HEADER = 255
# Query fields that the access check reads, so no view declares them. `revision` is for caches.
ENTRY_PARAMETERS: dict[Access, tuple[str, ...]] = {
    "key_in_query": (KEY_PARAMETER,),
    "signed_link": ("expires", "signature", "revision"),
}


class UnauthorizedError(LeafwiseError):
    code = "unauthorized"


def header(name: str) -> str | None:
    value = request.headers.get(name, "").strip()
    if len(value) > MAX_HEADER:
        raise InputError(f"{name} may have at most {MAX_HEADER} characters.", "invalid_header")
    return value or None


def admit(access: Access) -> None:
    """Let the request in, or raise. Nothing here reads its body."""
    if access == "signed_link":
        _verify_link()
    elif access != "public":
        _authenticate(_secret(access))
    if access == "sharing_key" and caller().role == "identify":
        raise ForbiddenError(
            "An identify key only names plants and reads species. Ask an admin for an app key.",
            "identify_only",
        )
    if access in ("admin", "global_admin") and caller().role != "admin":
        raise ForbiddenError("This needs an admin key.")
    if access == "global_admin":
        caller().require_global_admin()


def _secret(access: Access) -> str:
    if access == "key_in_query" and (secret := request.args.get(KEY_PARAMETER, "").strip()):
        return secret
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and secret.strip():
        return secret.strip()
    if access == "key_in_query":
        raise UnauthorizedError(f"Send a Leafwise key as `?{KEY_PARAMETER}=KEY`.")
    raise UnauthorizedError("Send a key in the header `Authorization: Bearer KEY`.")


def _holder_of(secret: str) -> keys.Caller:
    with state().read() as tx:
        found = keys.authenticate(tx, secret, header(CLIENT_HEADER) or "")
    if found is None:
        raise UnauthorizedError("The key is unknown or revoked. Ask an admin for one.")
    return found


def require_monitor() -> None:
    """No rate limit counts this, so that a service under load can still be watched."""
    if _holder_of(_secret("any_key")).role not in ("monitor", "admin"):
        raise ForbiddenError("This needs a key from `leafwise keys create --role monitor`.")


def _authenticate(secret: str) -> None:
    """Set the request's caller, and count the request against its limits."""
    found = _holder_of(secret)
    if found.role == "monitor":
        raise ForbiddenError("A monitor key reads only /metrics and /readyz.")
    g.caller = replace(found, action=f"{request.method} {request.path}")
    shares.address.set(address := network(request.remote_addr or ""))
    g.requests_left = service().rate_limits.charge(
        found, address, makes_work=request.method == "POST"
    )


def _verify_link() -> None:
    path = request.path.removeprefix(f"{PREFIX}/")
    expires, signature = request.args.get("expires", 0, int), request.args.get("signature", "")
    with state().read() as tx:
        if not Links(tx).is_valid(path, expires, signature):
            raise ForbiddenError(
                "The link has expired or was changed. Read the result again for a new one.",
                "invalid_link",
            )
