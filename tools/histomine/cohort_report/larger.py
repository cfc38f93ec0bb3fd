"""Pictures too large for the page. Each set is a script in the side folder, loaded on demand."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Callable
from typing import NamedTuple

FOLDER = "viewer"


def data_url(content: bytes, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


class LargerFile(NamedTuple):
    """Made only as it is written, since a study's would not fit in memory together."""

    name: str
    make: Callable[[], object]

    def content(self) -> bytes:
        return f'histomineLarger("{self.name}",{json.dumps(self.make(), separators=(",", ":"))});\n'.encode()


def larger_file(identity: bytes, make: Callable[[], object]) -> LargerFile:
    """`identity` is whatever tells this content from any other."""
    return LargerFile(f"{hashlib.sha256(identity).hexdigest()[:20]}.js", make)
