"""What a request must pass before the model sees it."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lsld_lightning import limits

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_OPEN_PATHS = ("/", "/health", "/docs", "/openapi.json", "/static/app.js", "/static/results.js", "/static/style.css")
"""They say nothing of the model, so the page can load and ask for the token."""

_TOO_LARGE = f"A request may have {limits.REQUEST_BYTES // 10**6} MB at most. Send fewer texts at a time."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """``hosts`` are the names that a Host header may have, or None for any."""

    hosts: frozenset[str] | None
    token: str | None = field(default=None, repr=False)


class Guard:
    """Listening on loopback is not enough. A page from another site can point its own name at 127.0.0.1, which the
    Host header shows, or post from the user's browser, which the Origin header shows.
    """

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limits.REQUEST_BYTES:  # a chunked body states no length
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._refusal(scope["path"], Headers(scope=scope)) or self.app
        await answer(scope, counted, with_headers)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        host, hosts, token = headers.get("host", ""), self.access.hosts, self.access.token
        if hosts is not None and _name(f"//{host}") not in hosts:
            return _refuse(400, "This server doesn't answer to that Host. Use its own address, or set allowed_hosts=.")
        origin = headers.get("origin")
        if origin and origin.partition("://")[2] != host and _name(origin) not in (hosts or set()) - {*LOOPBACK_NAMES}:
            return _refuse(403, "Requests from another site's page are refused.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        admitted = not token or (scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode()))
        if not admitted and path not in _OPEN_PATHS:
            detail = "This server needs its token, in the header `Authorization: Bearer TOKEN`."
            return _refuse(401, detail, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        return _refuse(413, _TOO_LARGE) if length.isdecimal() and int(length) > limits.REQUEST_BYTES else None


def _name(url: str) -> str | None:
    try:
        return urlsplit(url).hostname
    except ValueError:
        return None


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)
