"""What every request must show before anything answers it: `Guard`.

Any page that the user visits can send requests to this computer, and can have its own name point
here. Other programs' local pages even share our cookies, which know nothing of ports.
"""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_REFUSAL = "Open the whole address that phonolearn app printed. It changes each time it starts."


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app, self._token, self._cookie = app, token, f"phonolearn-{port}"
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        shows_token = self._is_token(request.query_params.get("token"))
        allowed = self._is_addressed(request) and (shows_token or self._is_our_page(request))

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("cache-control", "no-store")
                if allowed and shows_token:
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                    headers.append("set-cookie", cookie)
            await send(message)

        answer = self._app if allowed else PlainTextResponse(_REFUSAL, 403)
        return await answer(scope, receive, sending)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())

    def _is_addressed(self, request: HTTPConnection) -> bool:
        host = request.headers.get("host")
        return host in self._hosts and request.headers.get("origin") in (None, f"http://{host}")

    def _is_our_page(self, request: HTTPConnection) -> bool:
        """Browsers name the origin of every request but a plain GET, and the site of that too."""
        return (
            self._is_token(request.cookies.get(self._cookie))
            and request.headers.get("sec-fetch-site") in (None, "none", "same-origin")
            and (request.scope["method"] in ("GET", "HEAD") or "origin" in request.headers)
        )
