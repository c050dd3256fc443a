"""The modules that every guest imports, compiled once for each version of the kit."""

import hashlib
import marshal
import os
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.saving import replacing


def kept_bundle(cache: Path, make: Callable[[bytes], bytes]) -> bytes:
    """`make` is given all the kit's sources, and keeps those that a child needs."""
    sources, path = _sources(), cache / "bundle"
    digest = hashlib.sha256(sources).digest()
    with suppress(OSError):
        if (kept := path.read_bytes()).startswith(digest):
            return kept.removeprefix(digest)
    bundle = make(sources)
    with suppress(KitError), replacing(path, str(os.getpid())) as draft:
        draft.write_bytes(digest + bundle)
    return bundle


def _sources() -> bytes:
    standin = Path(__file__).with_name("msgspec_standin.py").read_bytes()
    found = {
        "backprop_kit": ("/backprop_kit/__init__.py", b""),
        "msgspec": ("/msgspec.py", standin),
    }
    top = Path(str(files("backprop_kit.grader")))
    for path in sorted(top.rglob("*.py")):
        file = f"/backprop_kit/grader/{path.relative_to(top).as_posix()}"
        name = file[1:].removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        found[name] = file, path.read_bytes()
    return marshal.dumps(found, 2)  # this version gives equal bytes for equal values
