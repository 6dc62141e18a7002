"""Whose workspace a tab has: the machine's one, or on a shared server that of its browser, known by a cookie."""

import re
import secrets

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rewards.workspace.hosting import server
from rewards.workspace.saving import store
from rewards.workspace.saving.store import Workspace

COOKIE = "reward_desk_workspace"
_SECRET = re.compile(r"[0-9a-f]{32}")
_COOKIE_SECONDS = 400 * 24 * 3600  # the longest that browsers allow. Each visit renews it


def workspace() -> Workspace:
    """This tab's workspace. A browser that sends no valid cookie to a shared server gets one that is not saved."""
    if server.is_private():
        return store.workspace_in(store.folder_of(None))
    if secret := _valid(st.context.cookies.get(COOKIE)):
        return store.workspace_in(store.folder_of(secret))
    return Workspace(store.folder_of(secrets.token_hex(16)), on_disk=False)


def _valid(secret: object) -> str | None:
    return secret if isinstance(secret, str) and _SECRET.fullmatch(secret) else None


def _with_cookie(app: ASGIApp) -> ASGIApp:
    """On a shared server, send the cookie with each page, ahead of the connection that will bring it back."""

    async def respond(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                secret = _valid(HTTPConnection(scope).cookies.get(COOKIE)) or secrets.token_hex(16)
                cookie = f"{COOKIE}={secret}; Max-Age={_COOKIE_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
                MutableHeaders(scope=message).append("set-cookie", cookie)
            await send(message)

        is_page = scope["type"] == "http" and "text/html" in HTTPConnection(scope).headers.get("accept", "")
        is_shared = is_page and not server.is_loopback(st.get_option("server.address") or "")
        await app(scope, receive, send_with_cookie if is_shared else send)

    return respond


MIDDLEWARE = [Middleware(_with_cookie)]
