"""The version of something that admins decide on. A decision names the one that it saw."""

import hashlib

PATTERN = "^[0-9a-f]{16}$"


def of(*facts: object) -> str:
    """A digest of all that a decision rests on.

    It is no counter: an undo brings the earlier version back, so the decision before can be undone.
    """
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
