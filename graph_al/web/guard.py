"""Refuse requests that name another host, come from another site, or are too large."""

import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES, MAX_URL_BYTES = 256 * 1024, 8 * 1024
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PROXY_ADVICE = "Behind a proxy, start the server with --public-url."
_CONTENT_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'; img-src 'self'"
)
_SECURITY_HEADERS = {
    "Cache-Control": "no-store",
    "X-DNS-Prefetch-Control": "off",  # or a browser looks up the hosts of the links in the data
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


@dataclass(frozen=True)
class AccessPolicy:
    """An access policy says where the server can be reached from, and who may use it.

    Attributes:
        hosts: the host names that the server answers to, or None for any.
        origin: the address of a reverse proxy, such as `https://label.example.org`.
        secret: what the owner's link carries. It is new for each server, and is never stored.
    """

    hosts: tuple[str, ...] | None = LOOPBACK_NAMES
    origin: str | None = None
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24), repr=False)

    def is_owner(self, secret: str) -> bool:
        """Return whether this is the secret of the owner's link."""
        return secrets.compare_digest(secret.encode(errors="replace"), self.secret.encode())


class GuardMiddleware:
    """This ASGI middleware enforces an `AccessPolicy`, and adds security headers to responses."""

    def __init__(self, app: ASGIApp, access: AccessPolicy, fetch_pictures: bool) -> None:
        self._app, self._access = app, access
        content_policy = _CONTENT_POLICY + " http: https:" * fetch_pictures
        self._headers = _SECURITY_HEADERS | {"Content-Security-Policy": content_policy}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass the request on to the application, or answer it with a refusal."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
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
            return 400, f"This server does not answer to that host name. {_PROXY_ADVICE}"
        is_followed_link = is_reading and headers.get("sec-fetch-dest") == "document"
        is_cross_site = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        allowed_origins = (None, f"http://{host}", f"https://{host}", access.origin)
        if headers.get("origin") not in allowed_origins or (is_cross_site and not is_followed_link):
            return 403, f"Requests from other sites are refused. {_PROXY_ADVICE}"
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
