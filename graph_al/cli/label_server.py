"""These commands run the web server and manage its links. Each returns the lines to print."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from graph_al.project import Project
from graph_al.utils.errors import UserError

_FIRST_REVIEWER = "owner"


def serve(project: Project, host: str, port: int, public_url: str | None = None) -> Iterable[str]:
    """Serve a project until Ctrl+C. If links are needed and none exists, invite a reviewer."""
    from graph_al.web.server import Server

    server = Server(project, host, port, public_url)
    print(f"Serving {project.folder.name} at {server.address}", flush=True)
    if server.access.needs_secret:
        if not project.invited():
            secret = project.invite(_FIRST_REVIEWER, reviewer=True)
            print(f"Your link, as {_FIRST_REVIEWER!r}: {server.address}/join/{secret}")
        print("Each annotator needs a link. Make one with: graph-al label invite PROJECT NAME")
        if not server.address.startswith("https:"):
            print("Warning: without TLS in front, others on the network can read links and data.")
    print("Every answer is saved as it is given. Stop with Ctrl+C.", flush=True)
    with suppress(KeyboardInterrupt):
        server.run()
    return ["Stopped."]


def demo(folder: Path, host: str, port: int, public_url: str | None = None) -> Iterable[str]:
    """Serve the demo project of handwritten digits, creating it if needed."""
    return serve(Project.demo(folder), host, port, public_url)


def invite(project: Project, name: str, reviewer: bool, url: str) -> Iterable[str]:
    """Create an annotator's invitation link, which starts with `url`."""
    if url and not url.startswith(("http://", "https://")):
        raise UserError("--url starts with https:// or http://, as serve prints it.")
    return [
        f"{url.rstrip('/')}/join/{project.invite(name, reviewer=reviewer)}",
        f"Send this to {name} alone{'' if url else ', after the address that serve prints'}. It "
        "is not shown again, and takes the place of any earlier link of theirs.",
    ]


def revoke(project: Project, name: str) -> Iterable[str]:
    """Revoke an annotator's invitation link."""
    project.revoke(name)
    return [f"The link of {name} no longer works. Their answers stay."]
