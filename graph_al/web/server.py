"""Run the web server, with an access policy that follows from the address it listens on."""

import ipaddress
import socket
from urllib.parse import urlsplit

import uvicorn

from graph_al.project import Project
from graph_al.utils.errors import UserError
from graph_al.web.app import create_app
from graph_al.web.guard import LOOPBACK_NAMES, AccessPolicy
from graph_al.web.pictures import Pictures


class Server:
    """A server listens as soon as it is constructed, and answers requests once it is `run`.

    Args:
        project: the project to label.
        host, port: where to listen. Port 0 takes any free one.
        public_url: the address of a reverse proxy in front of the server.
        pictures: which columns to show as pictures. By default there are none.

    Attributes:
        address: the URL at which annotators reach the server.
        link: the owner's link, whose holder may give any name, and review.
        is_shared: whether other machines can reach it, directly or through a proxy.
        port: the port on which it listens.
        access: its access policy.

    Raises:
        UserError: if it cannot listen there, the proxy's address is not a site's root, or the
            settings for pictures are wrong.
    """

    def __init__(
        self,
        project: Project,
        host: str,
        port: int,
        public_url: str | None = None,
        pictures: Pictures | None = None,
    ) -> None:
        self._project, origin = project, public_url and _parse_origin(public_url)
        self._pictures = pictures or Pictures()
        self._pictures.check(project.snapshot().columns)
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
            raise UserError(
                f"Cannot listen on {host}, port {port}: {cause}. Choose another `port` or `host`."
            ) from error
        # Otherwise a page's headers and its body, sent apart, cost a delayed acknowledgement.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._running: uvicorn.Server | None = None
        self._is_stopped = False
        bound, self.port = self._socket.getsockname()[:2]
        self.access = choose_access(bound, origin)
        name = socket.gethostname() if ipaddress.ip_address(bound).is_unspecified else bound
        self.address = origin or f"http://{f'[{name}]' if ':' in name else name}:{self.port}"
        self.link = f"{self.address}/join/{self.access.secret}"
        self.is_shared = bool(origin) or not ipaddress.ip_address(bound).is_loopback

    def run(self) -> None:
        """Serve until the process is interrupted, or `stop` is called."""
        with self._socket, self._project.session() as session:
            config = uvicorn.Config(
                create_app(self._project, session, self.access, self._pictures),
                log_level="warning",
                access_log=False,  # it would hold the annotators' secrets
                proxy_headers=False,
                server_header=False,
                lifespan="off",
                ws="none",
            )
            self._running = uvicorn.Server(config)
            self._running.should_exit = self._is_stopped
            self._running.run([self._socket])

    def stop(self) -> None:
        """Make `run` return, from another thread."""
        self._is_stopped = True
        if self._running:
            self._running.should_exit = True


def choose_access(bound: str, origin: str | None) -> AccessPolicy:
    """Return the access policy of a server that listens on the IP address `bound`.

    Other machines may know this one by any name, so host names are checked only on loopback.
    """
    if not ipaddress.ip_address(bound).is_loopback:
        return AccessPolicy(None, origin=origin)
    names = (*LOOPBACK_NAMES, bound, urlsplit(origin or "").hostname)
    return AccessPolicy(tuple(filter(None, names)), origin=origin)


def _parse_origin(url: str) -> str:
    """Return the scheme and host of a site's root URL, in lower case."""
    parts = urlsplit(url.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise UserError("`public_url` is a site's root, such as https://label.example.org.")
    default_port = ":443" if parts.scheme == "https" else ":80"  # which browsers leave out
    return f"{parts.scheme}://{parts.netloc.removesuffix(default_port)}"
