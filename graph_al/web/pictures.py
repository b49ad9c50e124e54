"""Show columns of file names or addresses as pictures, as far as the owner allows."""

from dataclasses import dataclass
from pathlib import Path

from graph_al.utils.errors import UserError, unknown_name
from graph_al.web.filters import link

_SUFFIXES = (".avif", ".bmp", ".gif", ".jpeg", ".jpg", ".png", ".svg", ".webp")


@dataclass(frozen=True)
class Pictures:
    """These settings say which columns hold pictures, and where pictures may come from.

    Attributes:
        columns: the columns whose cells name pictures.
        folder: the only folder from which files are read. Relative names start from it.
        fetch: whether browsers may fetch `http` and `https` addresses from other sites.
    """

    columns: tuple[str, ...] = ()
    folder: Path | None = None
    fetch: bool = False

    def check(self, known_columns: list[str]) -> None:
        """Raise a `UserError` if a column or the folder is unknown, or a setting lacks another."""
        for column in self.columns:
            if column not in known_columns:
                raise unknown_name("column", column, known_columns)
        if self.folder and not self.folder.is_dir():
            raise UserError(f"{self.folder} is not a folder. Check `picture_folder`.")
        if bool(self.columns) != bool(self.folder or self.fetch):
            raise UserError(
                "Name the pictures' column with `picture_column`, and say where they are with "
                "`picture_folder` for files or `fetch_pictures` for addresses."
            )

    def source(self, column: str, cell: str | None) -> str | None:
        """Return the address from which a page loads a cell's picture, or None to show its text."""
        if column not in self.columns or not (cell := (cell or "").strip()):
            return None
        if cell.lower().startswith(("http://", "https://")):
            return cell if self.fetch else None
        return link("/picture", file=cell) if self.find_file(cell) else None

    def sources(self, details: dict[str, str]) -> dict[str, str]:
        """Return, by column, the address of each picture in a node's cells."""
        sources = {column: self.source(column, cell) for column, cell in details.items()}
        return {column: source for column, source in sources.items() if source}

    def find_file(self, name: str) -> Path | None:
        """Return the picture of this name, or None unless it is a picture inside the folder."""
        if self.folder is None:
            return None
        try:
            path = (self.folder / name.replace("\\", "/")).resolve()
            is_inside = path.is_relative_to(self.folder.resolve())
            return (
                path if is_inside and path.suffix.lower() in _SUFFIXES and path.is_file() else None
            )
        except (OSError, ValueError, RuntimeError):  # too long, with a NUL, or a loop of links
            return None
