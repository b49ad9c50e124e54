"""Parse the option `database`, and separate its password from what may be stored or shown."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from graph_al.utils.errors import UserError

if TYPE_CHECKING:
    from sqlalchemy import URL

PASSWORD_VARIABLE = "GRAPH_AL_DATABASE_PASSWORD"
_SECRET = re.compile(r"(?i)pass(word|wd|phrase)|pwd|secret|token|credential|(api|private)_?key")
_EXAMPLE = "such as postgresql://USER@HOST/NAME"


class Address(NamedTuple):
    """Holds where a database is.

    Attributes:
        public: the absolute path of a SQLite file, or an address without its secrets.
        url: the whole address, to connect with; None for a SQLite file.
        secrets: the password, and the values of parameters that are named like one.
    """

    public: str
    url: "URL | None" = None
    secrets: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"Address({self.public!r})"

    def hide_secrets(self, message: str) -> str:
        """Return a driver's message with stars in place of each secret."""
        for secret in sorted(filter(None, self.secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        return message

    def with_password(self) -> "Address":
        """Return the address with the password from the environment, if it has none."""
        password = os.environ.get(PASSWORD_VARIABLE)
        if self.url is None or self.secrets or not password:
            return self
        return Address(self.public, self.url.set(password=password), (password,))


def parse_address(text: str) -> Address:
    """Parse a path or a SQLAlchemy address.

    Raises:
        UserError: if it is neither. The message does not quote it, as it may hold a password.
    """
    invalid = UserError(f"`database` takes a SQLite file that exists, or an address {_EXAMPLE}.")
    if "://" not in text:
        if re.search("[@=]", text) and not Path(text).expanduser().is_file():
            raise invalid
        return Address(str(Path(text).expanduser().resolve()))
    from sqlalchemy import exc, make_url  # slow to import, and files do not need it

    try:
        url = make_url(re.sub("^postgres:", "postgresql:", text))
    except (exc.ArgumentError, ValueError):
        raise invalid from None
    if url.get_backend_name() == "sqlite":
        if not url.database or url.database == ":memory:":
            raise invalid
        return Address(str(Path(url.database.removeprefix("file:")).expanduser().resolve()))
    # After a bare @, the rest of a password would be taken for the host.
    if url.password is not None and text.split(":", 2)[-1].count("@") > 1:
        raise UserError("In `database`, write each @ but the one before the host as %40.")
    hidden = {
        key: values
        for key, values in url.normalized_query.items()
        if _SECRET.search(key) or any(_SECRET.search(v) and "=" in v for v in values)
    }
    secrets = [url.password or "", *(value for values in hidden.values() for value in values)]
    public = url._replace(password=None).difference_update_query(hidden)
    return Address(public.render_as_string(), url, tuple(filter(None, secrets)))


def refuse_password(text: str) -> None:
    """Raise a UserError if an address that is to be recorded with a job holds a password."""
    if "://" in text and parse_address(text).secrets:
        raise UserError(
            "A job's settings are saved with its results, so leave the password out of "
            f"dataset.database, and set the environment variable {PASSWORD_VARIABLE}."
        )
