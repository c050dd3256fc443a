"""Making an nbgrader course, or joining one without changing anything that is in it."""

import os
import secrets
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.key import RECORD, Key, read_key, save_key
from backprop_kit.grader.exercises.catalogue import to_table
from backprop_kit.grader.files.saving import write_new
from backprop_kit.grader.hooks import release
from backprop_kit.grader.hooks.nbgrader.config import (
    CONFIG,
    KEYS,
    asking_for,
    configured,
    folder_name,
    lines_to_add,
)
from backprop_kit.grader.hooks.nbgrader.source import source_notebook

DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
}


class CourseLayout(NamedTuple):
    """What a course's config says."""

    root: Path
    source: Path  # of this assignment
    lacking: list[str]  # the lines that would put the kit's steps in place
    delimiters: dict[str, str]  # its own words for nbgrader's usual ones
    sets_steps: bool = False  # whether it has lists of preprocessors of its own
    fault: str = ""


def export_nbgrader(assignment: Assignment, out: Path) -> list[str]:
    """Write the source notebook, the key and the config, and say what was done."""
    if out.is_file():
        raise KitError(f"{out} is a file; give --out the course's folder.")
    name, config = folder_name(assignment.name), out / CONFIG
    layout = _layout(out, name)
    if layout.lacking and (obstacle := _obstacle(config, layout)):
        raise KitError(
            f"Nothing was exported, and {config} was left as it is: {obstacle}.\n"
            f"{asking_for(layout.lacking)}\nThen run this command again."
        )
    source = layout.source
    assignment, folder = _without_answers(assignment), layout.root / KEYS / name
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
    notebook = source_notebook(assignment)
    for usual, own in layout.delimiters.items():
        notebook = notebook.replace(usual, json.encode(own).decode()[1:-1])
    files: dict[Path, str | bytes] = {
        source / f"{name}.ipynb": notebook,
        source / release.FILE_NAME: json.encode(release.Release.of(key)),
    }
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (out / KEYS).mkdir(exist_ok=True)  # `grade` knows the course by it, wherever its root is
    save_key(folder, key)
    new = {path: content for path, content in files.items() if not path.exists()}
    write_new(new)
    lines = [f"{'Wrote' if new else 'Kept'} {source / name}.ipynb."]
    lines.append(f"Keep {folder} private, and keep a copy: grading needs it.")
    if layout.lacking:
        lines.append(_append(config, layout.lacking))
    return [
        *lines,
        f"Next, in {out}: nbgrader generate_assignment {name}",
        f"When the work is in: nbgrader autograde {name}, or faster:",
        f"  backprop-kit grade {name} {out} --out RESULTS",
    ]


def _layout(out: Path, name: str) -> CourseLayout:
    usual = CourseLayout(out, out / "source" / name, lines_to_add({}), {})
    if not (out / CONFIG).exists():
        return usual
    try:
        with configured(out) as course:
            folders, config = course.coursedir, course.config
            source = folders.format_path(folders.source_directory, ".", name)
            words = {
                usual: config.ClearSolutions[option]
                for option, usual in DELIMITERS.items()
                if option in config.ClearSolutions
            }
            lacking = lines_to_add(config)
            sets_steps = any(".usual = " in line for line in lacking)
            return CourseLayout(
                Path(folders.root), Path(source).resolve(), lacking, words, sets_steps
            )
    except KitError as error:
        return usual._replace(fault=str(error))


def _without_answers(assignment: Assignment) -> Assignment:
    """Options go into the release. One's own questions hold their answers, so draw those now."""
    hand = [
        replace(problem, options={}, fixed=to_table(assignment.draw(n, "one for all", "")))
        if problem.options.get("questions")
        else problem
        for n, problem in enumerate(assignment.hand)
    ]
    return replace(assignment, hand=hand)


def _append(config: Path, lines: list[str]) -> str:
    old = config.read_bytes() if config.exists() else b""
    newline = "\r\n" if b"\r\n" in old else "\n"
    gap = 2 * newline if old else ""
    with config.open("ab") as file:
        file.write((gap + newline.join(lines) + newline).encode())
    return f"{'Added to' if old else 'Wrote'} {config}."


def _obstacle(config: Path, layout: CourseLayout) -> str:
    if layout.fault:
        return f"it could not be loaded ({layout.fault})"
    if layout.sets_steps:
        return "it sets preprocessors of its own"
    if config.is_symlink():
        return "it is a link, which other courses may share"
    if config.exists() and not (os.access(config, os.W_OK) and config.stat().st_mode & 0o222):
        return "it is read-only"
    return ""
