"""Keep other sites out. A browser lets any page send requests to localhost."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class OwnPageOnly:
    """Middleware that answers only the studio's own page, and programs on this machine."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_RESPONSE_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        if scope["type"] == "lifespan" or _is_own(scope):
            await self._app(scope, receive, send_guarded)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            refusal = PlainTextResponse("The studio answers only its own page, on localhost.", 403)
            await refusal(scope, receive, send_guarded)


def _is_own(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # Images and media come with no Origin, but browsers still say which site asked for them.
    is_link_to_page = scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
    return (
        _LOCAL_HOST.fullmatch(host) is not None
        and headers.get("origin", f"http://{host}") == f"http://{host}"
        and (headers.get("sec-fetch-site", "none") in ("none", "same-origin") or is_link_to_page)
    )
