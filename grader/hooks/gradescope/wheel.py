"""A wheel of the kit as it is installed, which needs no checkout and no build tools."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from backprop_kit.grader.files.archives import zipped

FOLDERS = ("assignments", "grader", "reference", "templates")  # an editable install scatters them
TAGS = "Wheel-Version: 1.0\nGenerator: backprop-kit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def own_wheel() -> tuple[str, bytes]:
    """Its file name and its content."""
    installed = distribution("backprop-kit")
    stem = f"backprop_kit-{installed.version}"
    contents = dict(_package())
    contents[f"{stem}.dist-info/WHEEL"] = TAGS.encode()
    for name, text in {
        "METADATA": installed.read_text("METADATA") or installed.read_text("PKG-INFO"),
        "entry_points.txt": installed.read_text("entry_points.txt"),
        "licenses/LICENSE": installed.read_text("licenses/LICENSE"),
    }.items():
        if text:
            contents[f"{stem}.dist-info/{name}"] = text.encode()
    record = f"{stem}.dist-info/RECORD"
    rows = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in contents.items()]
    contents[record] = "".join([*rows, f"{record},,\n"]).encode()
    return f"{stem}-py3-none-any.whl", zipped(contents)


def _package() -> Iterator[tuple[str, bytes]]:
    for path in sorted(Path(str(files("backprop_kit"))).iterdir()):
        if path.is_file() and path.name not in FOLDERS:
            yield f"backprop_kit/{path.name}", path.read_bytes()
    for name in FOLDERS:
        folder = Path(str(files(f"backprop_kit.{name}")))
        for path in sorted(folder.rglob("*")):
            if path.is_file() and path.suffix != ".pyc":
                yield (
                    f"backprop_kit/{name}/{path.relative_to(folder).as_posix()}",
                    path.read_bytes(),
                )


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
