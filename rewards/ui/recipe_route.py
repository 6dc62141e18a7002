"""The address at which a view fetches a knob's recipe, without a rerun. The browser's half is `web/drag/fetching.js`.

A view's address ends in a random token. That travels only in its own tab's connection, where Streamlit has checked the
host and the origin, so nobody else can ask. A tab keeps what its views last showed, and their tokens end with it.
"""

import asyncio
import gzip
import secrets
import threading
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from rewards.core.errors import RewardError
from rewards.views import assets
from rewards.views.drag import following
from rewards.views.drag.following import RowSource
from rewards.workspace.hosting import server

MOST_VIEWS = 8  # of one tab, on all pages. A view that keeps its token need not be sent again
SHARED_CELLS = 500_000  # 4 MB, since a shared server's recipes cross a network
_FOLDER = "_recipe"


@dataclass
class _Shown:
    """The matrices that a view has, under the knobs' latest values."""

    basis: Hashable
    sources: list[RowSource]
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))


_by_token: WeakValueDictionary[str, _Shown] = WeakValueDictionary()
_lock = threading.Lock()
_workers = ThreadPoolExecutor(2, "recipes")  # apart from the threads that serve files


def address(slot: str, sources: list[RowSource]) -> str | None:
    """Where the view in `slot` fetches recipes, relative to its page. It stays the same while only knobs move."""
    if not sources:
        return None
    views: dict[str, _Shown] = st.session_state.setdefault("recipe_views", {})
    basis, shown = following.basis(sources), views.pop(slot, None)
    if shown is None or shown.basis != basis:
        shown = _Shown(basis, sources)
        with _lock:
            _by_token[shown.token] = shown
    shown.sources = sources
    for other, older in list(views.items()):  # another run's views would keep its steps in memory
        if len(views) >= MOST_VIEWS or older.sources[0].scores.run.store is not sources[0].scores.run.store:
            del views[other]
    views[slot] = shown
    return f"{_FOLDER}/{shown.token}"


async def _respond(request: Request) -> Response:
    with _lock:
        shown = _by_token.get(request.path_params["token"])
    if shown is None:
        return Response(status_code=404)
    knobs = request.query_params.getlist("knob")
    may_compress = "gzip" in request.headers.get("accept-encoding", "")
    return await asyncio.wrap_future(_workers.submit(_recipe, shown.sources, knobs, may_compress=may_compress))


def _recipe(sources: list[RowSource], knobs: list[str], *, may_compress: bool) -> Response:
    """No content if the browser can't follow these knobs. The drag then goes to the page, which tells of any error."""
    headers, is_private = {"cache-control": "no-store"}, server.is_private()
    try:
        answer = (
            following.answer(sources, knobs) if is_private else following.answer(sources, knobs, cells=SHARED_CELLS)
        )
    except RewardError:
        answer = None
    if answer is None:
        return Response(status_code=204, headers=headers)
    body, encoding = assets.pack(answer), "identity"  # with no encoding named, Streamlit would compress it, slowly
    if may_compress and not is_private:
        body, encoding = gzip.compress(body, 1), "gzip"
    return Response(body, headers=headers | {"content-encoding": encoding}, media_type="application/octet-stream")


# The app is made before its settings are read, so the route takes any `server.baseUrlPath`.
ROUTES = [Route(f"/{{base:path}}{_FOLDER}/{{token}}", _respond)]
