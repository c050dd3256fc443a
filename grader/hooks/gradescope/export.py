"""An autograder for Gradescope: its two scripts, the kit's wheel, and the assignment's key."""

import secrets
from pathlib import Path

from msgspec import json

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.key import RECORD, Key, read_key, variant_path
from backprop_kit.grader.files.archives import zipped
from backprop_kit.grader.files.saving import figure, file_name, write_new
from backprop_kit.grader.hooks.gradescope.wheel import own_wheel
from backprop_kit.grader.render.environment import fill


def export_gradescope(source: Assignment | Path, out: Path, unconfined: bool = False) -> list[str]:
    """`source` is an assignment that is the same for all, or the key that `issue` wrote."""
    if isinstance(source, Path):
        key = read_key(source)
        variants = [variant_path(source, s.id) for s in key.students if key.assignment.hand]
        contents = {f"key/{path.name}": path.read_bytes() for path in variants}
    elif source.varies:
        raise KitError(
            f"{source.name} gives each student their own numbers. Hand those out with "
            "`backprop-kit issue`, from a roster that has the addresses used in Gradescope, "
            "and export the folder that it writes."
        )
    else:
        key, contents = Key(source, secrets.token_hex(16)), {}
    wheel, data = own_wheel()
    contents |= {f"key/{RECORD}": json.encode(key), wheel: data}
    for script in ("setup.sh", "run_autograder"):
        contents[script] = fill(f"hooks/{script}", unconfined=unconfined).encode()
    path = out / f"{file_name(key.assignment.name)}-autograder.zip" if out.is_dir() else out
    write_new({path: zipped(contents)})
    return [
        f"Wrote {path}. It holds the key, so keep it from students.",
        "Upload it under Configure Autograder, and set the autograder's points to "
        f"{figure(key.assignment.total)}.",
        "Try a submission of your own first: this has not been run on the live service.",
    ]
