"""Views that the editor can ask for by a ticket.

A view lasts as long as the value that it shows, so a ticket that the host replays from its cache is always good. The
latest values of each kind are held here too, for a host that caches nothing.
"""

import json
import uuid
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Data = dict[str, Any]


@dataclass(frozen=True)
class _View:
    value: weakref.ref[Any]
    data: bytes


_views: dict[str, _View] = {}
_latest: dict[str, list[object]] = {}


def publish(kind: str, shown: Iterable[tuple[object, Data]]) -> list[str]:
    """A ticket for each library, graph or path, and what to show of it."""
    tickets, values = [], []
    for value, data in shown:
        tickets.append(uuid.uuid4().hex)
        values.append(value)
        _views[tickets[-1]] = _View(weakref.ref(value), json.dumps(data, separators=(",", ":")).encode())
        weakref.finalize(value, _views.pop, tickets[-1], None)
    _latest[kind] = values
    return tickets


def find(ticket: str) -> tuple[Any, bytes] | None:
    """The value, and its view as JSON."""
    view = _views.get(ticket)
    return None if view is None or (value := view.value()) is None else (value, view.data)
