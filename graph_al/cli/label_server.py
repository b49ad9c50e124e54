"""These commands run the web server and manage its links. Each returns the lines to print."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from graph_al.cli.label_arguments import COLUMNS, AddOption, at_least, user_path
from graph_al.project import Project
from graph_al.utils.errors import UserError


def add_server_options(option: AddOption) -> None:
    """Add the options of `serve` and `demo`."""
    option("--port", type=at_least(0), default=8000, metavar="N", help="default: 8000")
    option("--host", default="127.0.0.1", metavar="H", help="default: 127.0.0.1, this machine only")
    option("--public-url", metavar="URL", help="the address of a proxy in front of the server")
    option("--picture-column", **COLUMNS, help="show its cells as pictures; may be repeated")
    option("--picture-folder", type=user_path, metavar="FOLDER", help="where their files are")
    option("--fetch-pictures", action="store_true", help="let browsers fetch their addresses")


def serve(
    project: Project,
    picture_column: Sequence[str] = (),
    picture_folder: Path | None = None,
    fetch_pictures: bool = False,
    **address: Any,
) -> Iterable[str]:
    """Print the owner's link, and serve a project until Ctrl+C. `address` is as for `Server`."""
    from graph_al.web.pictures import Pictures
    from graph_al.web.server import Server

    pictures = Pictures(tuple(picture_column), picture_folder, fetch_pictures)
    server = Server(project, pictures=pictures, **address)
    print(f"Serving {project.folder.name} at {server.link}")
    print("Whoever has this link can give any name, and review. It ends when the server stops.")
    if server.is_shared:
        command = f"graph-al label invite PROJECT NAME --url {server.address}"
        print(f"Make a link for each other annotator with: {command}")
        if not server.address.startswith("https:"):
            print("Warning: without TLS in front, others on the network can read links and data.")
    print("Every answer is saved as it is given. Stop with Ctrl+C.", flush=True)
    with suppress(KeyboardInterrupt):
        server.run()
    return ["Stopped."]


def demo(folder: Path, **options: Any) -> Iterable[str]:
    """Serve the demo project of handwritten digits, creating it if needed."""
    return serve(Project.demo(folder), **options)


def invite(project: Project, name: str, reviewer: bool, url: str) -> Iterable[str]:
    """Create an annotator's invitation link, on the site of `url`."""
    if url and not url.startswith(("http://", "https://")):
        raise UserError("--url starts with https:// or http://, as serve prints it.")
    site = "/".join(url.split("/")[:3])  # the rest may be the owner's secret
    return [
        f"{site}/join/{project.invite(name, reviewer=reviewer)}",
        f"Send this to {name} alone{'' if url else ', after the host and port of the server'}. It "
        "is not shown again, and takes the place of any earlier link of theirs.",
    ]


def revoke(project: Project, name: str) -> Iterable[str]:
    """Revoke an annotator's invitation link."""
    project.revoke(name)
    return [f"The link of {name} no longer works. Their answers stay."]
