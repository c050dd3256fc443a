"""Making an nbgrader course, or joining one without changing anything that is in it."""

import os
import re
import secrets
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.core.files import write_new
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.key import RECORD, Key, read_key, save_key
from backprop_kit.grader.exercises.catalogue import to_table
from backprop_kit.grader.hooks import release
from backprop_kit.grader.hooks.nbgrader_config import CONFIG, KEYS, configured, folder_name
from backprop_kit.grader.hooks.nbgrader_source import source_notebook

MODULE = "backprop_kit.grader.hooks.nbgrader_preprocessor"
LISTS = {
    "Autograde.sanitize_preprocessors": "KitGrade",
    "Autograde.autograde_preprocessors": "KitSkip",
    "GenerateFeedback.preprocessors": "KitFeedback",
}
COMMENT = "# backprop-kit marks its own notebooks, confined; all others go through the usual steps."


def export_nbgrader(assignment: Assignment, out: Path) -> list[str]:
    """Write the source notebook, the key and the config, and say what was done."""
    if out.is_file():
        raise KitError(f"{out} is a file; give --out the course's folder.")
    name, config = folder_name(assignment.name), out / CONFIG
    root, source, own_lists = _layout(out, name)
    assignment, folder = _without_answers(assignment), root / KEYS / name
    if (folder / RECORD).exists():
        key = read_key(folder)
        if json.encode(key.assignment, order="sorted") != json.encode(assignment, order="sorted"):
            raise KitError(
                f"{folder} is the key of {name} before a change, and a key is never overwritten. "
                f"Rename the assignment or, if it was never released, delete that and {source}."
            )
    elif any(source.glob("*")):
        raise KitError(f"{source} holds another assignment; rename one of the two.")
    else:
        key = Key(assignment, secrets.token_hex(16))
        drawn = release.witness(assignment, release.variant_seed(key))
        key = replace(key, variants={release.WITNESS: drawn})
    files: dict[Path, str | bytes] = {
        source / f"{name}.ipynb": source_notebook(assignment),
        source / release.FILE_NAME: json.encode(release.Release.of(key)),
    }
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_key(folder, key)
    new = {path: content for path, content in files.items() if not path.exists()}
    write_new(new)
    lines = [f"{'Wrote' if new else 'Kept'} {source / name}.ipynb."]
    lines.append(f"Keep {folder} private, and keep a copy: grading needs it.")
    lines += _set_up(config, own_lists)
    return [
        *lines,
        f"Next, in {out}: nbgrader generate_assignment {name}",
        f"When the work is in: nbgrader autograde {name}, or faster:",
        f"  backprop-kit grade {name} {out} --out RESULTS",
    ]


def _layout(out: Path, name: str) -> tuple[Path, Path, list[str] | None]:
    """The course's root, this assignment's source folder, and the lists that the config sets."""
    own: list[str] | None = []
    if (out / CONFIG).exists():
        try:
            with configured(out) as course:
                folders = course.coursedir
                source = folders.format_path(folders.source_directory, ".", name)
                own = [
                    key for key in LISTS if key.split(".")[1] in course.config[key.split(".")[0]]
                ]
                return Path(folders.root), Path(source).resolve(), own
        except KitError:
            own = None
    return out, out / "source" / name, own


def _without_answers(assignment: Assignment) -> Assignment:
    """Options go into the release. One's own questions hold their answers, so draw those now."""
    hand = [
        replace(problem, options={}, fixed=to_table(assignment.draw(n, "one for all", "")))
        if problem.options.get("questions")
        else problem
        for n, problem in enumerate(assignment.hand)
    ]
    return replace(assignment, hand=hand)


def _set_up(config: Path, own_lists: list[str] | None) -> list[str]:
    old = config.read_bytes() if config.exists() else b""
    if re.search(rb"(?m)^[^#\n]*" + re.escape(MODULE.encode()), old):
        return []
    lines = [COMMENT, "c = get_config()  # noqa: F821"]
    lines += [f"c.{LISTS[key]}.usual = c.{key}" for key in own_lists or ()]
    lines += [f'c.{key} = ["{MODULE}.{step}"]' for key, step in LISTS.items()]
    if own_lists == [] and (not config.exists() or _can_append(config)):
        newline = "\r\n" if b"\r\n" in old else "\n"
        with config.open("ab") as file:
            file.write(newline.join([*["", ""] * bool(old), *lines, ""]).encode())
        return [f"{'Added to' if old else 'Wrote'} {config}."]
    why = (
        "could not be loaded"
        if own_lists is None
        else "sets preprocessors of its own"
        if own_lists
        else "is read-only or a link"
    )
    return [
        f"{config} {why}, so it was left as it is. Until you add these lines at its end,",
        "`nbgrader autograde` runs students' code in a kernel, where it can forge its marks:",
        "",
        *lines,
        "",
    ]


def _can_append(config: Path) -> bool:
    """A link may lead to a config that other courses share."""
    return (
        not config.is_symlink() and os.access(config, os.W_OK) and config.stat().st_mode & 0o222 > 0
    )
