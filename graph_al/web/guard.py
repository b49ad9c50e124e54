"""Refuse requests that name another host, come from another site, or are too large."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES, MAX_URL_BYTES = 256 * 1024, 8 * 1024
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_SECURITY_HEADERS = {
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
    """An access policy says where the server can be reached from, and who may use it.

    Attributes:
        hosts: the host names that the server answers to, or None for any.
        needs_secret: whether annotators need an invitation link, or simply type a name.
        origin: the address of a reverse proxy, such as `https://label.example.org`.
    """

    hosts: tuple[str, ...] | None = LOOPBACK_NAMES
    needs_secret: bool = False
    origin: str | None = None


class GuardMiddleware:
    """This ASGI middleware enforces an `AccessPolicy`, and adds security headers to responses."""

    def __init__(self, app: ASGIApp, access: AccessPolicy) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on to the application, or answer it with a refusal."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        app = self._app
        if scope["type"] == "http" and (refusal := self._find_refusal(scope)):
            app = PlainTextResponse(refusal[1], refusal[0])
        await app(scope, receive, send_with_headers)

    def _find_refusal(self, scope: Scope) -> tuple[int, str] | None:
        """Return the status code and the message with which to refuse a request, or None."""
        headers, access = Headers(scope=scope), self._access
        host, is_reading = headers.get("host", ""), scope["method"] in ("GET", "HEAD")
        if access.hosts is not None and _parse_host_name(host) not in access.hosts:
            return 400, "This server does not answer to that host name."
        if not access.needs_secret and any(name in headers for name in _PROXY_HEADERS):
            return 403, "Behind a proxy, start the server with --public-url, to require links."
        is_followed_link = is_reading and headers.get("sec-fetch-dest") == "document"
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        allowed_origins = (None, f"http://{host}", f"https://{host}", access.origin)
        if headers.get("origin") not in allowed_origins or (is_cross_site and not is_followed_link):
            return 403, "Requests from other sites are refused."
        if len(scope["path"]) + len(scope["query_string"]) > MAX_URL_BYTES:
            return 414, f"An address may have at most {MAX_URL_BYTES:,} bytes."
        if "transfer-encoding" in headers:
            return 411, "A request has to state its length."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"A request may have at most {MAX_BODY_BYTES:,} bytes."
        return None


def _parse_host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None
