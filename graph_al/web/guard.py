"""Which requests get through: those for this server, from its own pages, and not too large."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_BODY, LONGEST_ADDRESS = 256 * 1024, 8 * 1024  # in bytes
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class AccessPolicy:
    """From where the server can be reached.

    Attributes:
        hosts: the names that it answers to, or None for any.
        needs_secret: whether annotators come by their links, or simply give a name.
        origin: the address of a proxy in front of it, such as `https://label.example.org`.
    """

    hosts: tuple[str, ...] | None = LOOPBACK_NAMES
    needs_secret: bool = False
    origin: str | None = None


class Guard:
    def __init__(self, app: ASGIApp, reach: AccessPolicy) -> None:
        self._app, self._reach = app, reach

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            app = PlainTextResponse(refusal[1], refusal[0])
        await app(scope, receive, send_guarded)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers, reach = Headers(scope=scope), self._reach
        host, is_reading = headers.get("host", ""), scope["method"] in ("GET", "HEAD")
        if reach.hosts is not None and _name_in(host) not in reach.hosts:
            return 400, "This server does not answer to that host name."
        if not reach.needs_secret and any(name in headers for name in _PROXY_HEADERS):
            return (
                403,
                "Behind a proxy, start the server with --public-url, so that it needs links.",
            )
        is_followed_link = is_reading and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        ours = (None, f"http://{host}", f"https://{host}", reach.origin)
        if headers.get("origin") not in ours or (is_foreign and not is_followed_link):
            return 403, "Requests from other sites are refused."
        if len(scope["path"]) + len(scope["query_string"]) > LONGEST_ADDRESS:
            return 414, f"An address may have at most {LONGEST_ADDRESS:,} bytes."
        if "transfer-encoding" in headers:
            return 411, "A request has to state its length."
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return 413, f"A request may have at most {LARGEST_BODY:,} bytes."
        return None


def _name_in(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
