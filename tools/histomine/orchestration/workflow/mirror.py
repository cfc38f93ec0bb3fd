"""A stand-in for the user's storage, so that planning is the same in a container or far from a bucket.

An address is an absolute path or a URI. Each has a place under the mirror's root.
"""

import os
import re
from pathlib import Path
from typing import Literal
from unicodedata import normalize

from pydantic import Base64Bytes, BaseModel

_SCHEME = r"(?:s3|gs|az|https?|ftp|file):"


class Sketch(BaseModel):
    """All that finding a slide's files needs to know of a file."""

    kind: Literal["file", "folder", "broken link"]
    start: Base64Bytes = b""


class Mirror:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def place(self, address: str) -> Path:
        return self._root / os.path.normpath(f"/{address}").lstrip("/")

    def addressed(self, text: object) -> str:
        """The text with each place in it turned back into an address."""
        root = re.escape(str(self._root))
        return re.sub(
            rf"{root}(?:/({_SCHEME}))?", lambda found: f"{found[1]}/" if found[1] else "", str(text)
        )

    def spellings(self, path: Path) -> list[Path]:
        """The places that a path from a sheet may mean. macOS spells accents in its own way."""
        address = self.addressed(path)
        if uri := re.search(rf"(?<=/){_SCHEME}/.*", address):  # the sheet's reader took it for relative
            address = uri[0].removeprefix("file:")
        return [self.place(each) for each in (address, normalize("NFC", address), normalize("NFD", address))]

    def locate(self, path: Path) -> Path:
        places = self.spellings(path)
        return next(filter(Path.exists, places), places[0])

    def _is_free(self, place: Path) -> bool:
        """Nothing is ever written through a link, into the user's own folders."""
        if os.path.lexists(place) or not place.resolve().is_relative_to(self._root):
            return False
        place.parent.mkdir(parents=True, exist_ok=True)
        return True

    def link(self, address: str, file: Path) -> None:
        if self._is_free(place := self.place(address)):
            place.symlink_to(file.absolute())

    def sketch(self, address: str, sketch: Sketch) -> None:
        if not self._is_free(place := self.place(address)):
            return
        if sketch.kind == "file":
            place.write_bytes(sketch.start)
        elif sketch.kind == "folder":
            place.mkdir()
        else:
            place.symlink_to(self._root / ".nowhere")
