"""Making an nbgrader course, or joining one and keeping all that its instructor wrote."""

import os
import secrets
from datetime import timezone
from pathlib import Path
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, without_images
from backprop_kit.grader.course.deadline import Deadline
from backprop_kit.grader.course.issuing.changes import described, successor
from backprop_kit.grader.course.key import RECORD, Key, change_key, save_key
from backprop_kit.grader.exercises.catalogue import to_table
from backprop_kit.grader.files.saving import save, write_new
from backprop_kit.grader.hooks.nbgrader.config import (
    CONFIG,
    KEYS,
    asking_for,
    configured,
    folder_name,
    lines_to_add,
)
from backprop_kit.grader.hooks.nbgrader.release_file import (
    FILE_NAME,
    WITNESS,
    Release,
    variant_seed,
    witness,
)
from backprop_kit.grader.hooks.nbgrader.revising import revised_key, revised_notebook
from backprop_kit.grader.hooks.nbgrader.source import source_notebook
from backprop_kit.grader.hooks.nbgrader.variants import Variants

POOL = 500
DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
}


class CourseLayout(NamedTuple):
    """What a course's config says."""

    name: str  # of this assignment
    root: Path
    source: Path
    lacking: list[str]  # the lines that would put the kit's steps in place
    delimiters: dict[str, str]  # its own words for nbgrader's usual ones
    sets_steps: bool = False  # whether it has lists of preprocessors of its own
    fault: str = ""

    @property
    def notebook(self) -> Path:
        return self.source / f"{self.name}.ipynb"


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
    folder = layout.root / KEYS / name
    if (folder / RECORD).exists():
        lines = _export_again(assignment, Variants(layout.root, name), layout)
    else:
        lines = _export_first(_as_kept(assignment), folder, layout)
    (out / KEYS).mkdir(exist_ok=True)  # `grade` knows the course by it, wherever its root is
    lines.append(f"Keep {folder} private, and keep a copy: grading needs it.")
    if layout.lacking:
        lines.append(_append(config, layout.lacking))
    if due := _zoned(assignment.deadline).due:
        lines.append(f"It is due {due:%Y-%m-%d %H:%M %Z}, unless you set a due date in nbgrader.")
    return [
        *lines,
        f"Next, in {out}: nbgrader generate_assignment {name}",
        f"When the work is in: nbgrader autograde {name}, or faster:",
        f"  backprop-kit grade {name} {out} --out RESULTS",
    ]


def _export_first(assignment: Assignment, folder: Path, layout: CourseLayout) -> list[str]:
    if any(layout.source.glob("*")):
        raise KitError(f"{layout.source} holds another assignment; rename one of the two.")
    key = Key(assignment, secrets.token_hex(16))
    key = replace(key, variants={WITNESS: witness(assignment, variant_seed(key))})
    files = _source_files(key, layout)
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    save_key(folder, key)
    write_new(files)
    return [f"Wrote {layout.notebook}."]


def _export_again(assignment: Assignment, variants: Variants, layout: CourseLayout) -> list[str]:
    """Takes the changes that `issue` takes, as long as the notebook keeps its cells."""
    exported = variants.assignment
    shuffled_as_before = _as_kept(successor(exported, assignment))
    assignment = successor(exported, shuffled_as_before)
    if not (changes := described(exported, assignment)):
        files = _source_files(variants.key, layout)
        lost = {path: content for path, content in files.items() if not path.exists()}
        write_new(lost)
        return [f"{'Wrote' if layout.notebook in lost else 'Kept'} {layout.notebook}."]
    key, kept = revised_key(variants, assignment)
    files = _source_files(key, layout)
    before, after = _notebook(exported, layout), files[layout.notebook]
    files[layout.notebook], edited = revised_notebook(layout.notebook, before, after)
    layout.source.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        save(path, content)
    change_key(variants.folder, key, kept)  # last, so that a second run makes up for a crash
    return [
        f"The key and {layout.notebook} now have these changes:",
        *(f"  {change}" for change in changes),
        *(
            f"The cell {cell} was edited, so it is as you left it: change it too."
            for cell in edited
        ),
        "Notebooks that were released still fit. Give nbgrader's commands --force to apply this.",
    ]


def _source_files(key: Key, layout: CourseLayout) -> dict[Path, str]:
    return {
        layout.notebook: _notebook(key.assignment, layout),
        layout.source / FILE_NAME: json.encode(Release.of(key)).decode(),
    }


def _notebook(assignment: Assignment, layout: CourseLayout) -> str:
    text = source_notebook(assignment)
    for usual, own in layout.delimiters.items():
        text = text.replace(usual, json.encode(own).decode()[1:-1])
    return text


def _layout(out: Path, name: str) -> CourseLayout:
    usual = CourseLayout(name, out, out / "source" / name, lines_to_add({}), {})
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
                name, Path(folders.root), Path(source).resolve(), lacking, words, sets_steps
            )
    except KitError as error:
        return usual._replace(fault=str(error))


def _as_kept(assignment: Assignment) -> Assignment:
    """The assignment as a course's key holds it.

    Options go into the release, and an instructor's own questions hold their answers, so those
    are drawn now: choice questions once for all, and a calculation as a pool of variants.
    """
    hand = list(assignment.hand)
    for n, problem in enumerate(hand):
        if problem.options.get("questions"):
            drawn = without_images(assignment.draw(n, "one for all", ""))
            hand[n] = replace(problem, options={}, fixed=to_table(drawn))
        elif problem.options.get("question"):
            hand[n] = replace(problem, pool=POOL)
    return replace(assignment, hand=hand, deadline=_zoned(assignment.deadline))


def _zoned(deadline: Deadline) -> Deadline:
    """nbgrader's times are in UTC, so a due date needs a time zone."""
    if not deadline.due or deadline.due.tzinfo:
        return deadline
    offset = deadline.due.astimezone().utcoffset()
    assert offset is not None
    return replace(deadline, due=deadline.due.replace(tzinfo=timezone(offset)))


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
