"""Making an nbgrader course, or joining one without changing anything that is in it."""

import os
import re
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
from backprop_kit.grader.hooks.nbgrader.config import CONFIG, KEYS, configured, folder_name
from backprop_kit.grader.hooks.nbgrader.source import source_notebook

MODULE = "backprop_kit.grader.hooks.nbgrader_preprocessor"
LISTS = {
    "Autograde.sanitize_preprocessors": "KitGrade",
    "Autograde.autograde_preprocessors": "KitSkip",
    "GenerateFeedback.preprocessors": "KitFeedback",
}
COMMENT = "# backprop-kit marks its own notebooks, confined; all others go through the usual steps."
DELIMITERS = {
    "begin_solution_delimeter": "BEGIN SOLUTION",
    "end_solution_delimeter": "END SOLUTION",
}


class CourseLayout(NamedTuple):
    """What a course's config says."""

    root: Path
    source: Path  # of this assignment
    own_lists: list[str]  # those of LISTS that it sets
    delimiters: dict[str, str]  # its own words for nbgrader's usual ones
    fault: str = ""


def export_nbgrader(assignment: Assignment, out: Path) -> list[str]:
    """Write the source notebook, the key and the config, and say what was done."""
    if out.is_file():
        raise KitError(f"{out} is a file; give --out the course's folder.")
    name, config = folder_name(assignment.name), out / CONFIG
    layout = _layout(out, name)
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
    lines += _set_up(config, layout)
    return [
        *lines,
        f"Next, in {out}: nbgrader generate_assignment {name}",
        f"When the work is in: nbgrader autograde {name}, or faster:",
        f"  backprop-kit grade {name} {out} --out RESULTS",
    ]


def _layout(out: Path, name: str) -> CourseLayout:
    usual = CourseLayout(out, out / "source" / name, [], {})
    if not (out / CONFIG).exists():
        return usual
    try:
        with configured(out) as course:
            folders, config = course.coursedir, course.config
            source = folders.format_path(folders.source_directory, ".", name)
            own = [key for key in LISTS if key.split(".")[1] in config[key.split(".")[0]]]
            words = {
                usual: config.ClearSolutions[option]
                for option, usual in DELIMITERS.items()
                if option in config.ClearSolutions
            }
            return CourseLayout(Path(folders.root), Path(source).resolve(), own, words)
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


def _set_up(config: Path, layout: CourseLayout) -> list[str]:
    old = config.read_bytes() if config.exists() else b""
    if re.search(rb"(?m)^[^#\n]*" + re.escape(MODULE.encode()), old):
        return []
    lines = [COMMENT, "c = get_config()  # noqa: F821"]
    lines += [f"c.{LISTS[key]}.usual = c.{key}" for key in layout.own_lists]
    lines += [f'c.{key} = ["{MODULE}.{step}"]' for key, step in LISTS.items()]
    if obstacle := _obstacle(config, layout):
        return [
            f"{config} was left as it is: {obstacle}.",
            "Until you add these lines at its end, `nbgrader autograde` runs students' code in a "
            "kernel, where it can forge its marks:",
            *["", *lines, ""],
        ]
    newline = "\r\n" if b"\r\n" in old else "\n"
    with config.open("ab") as file:
        file.write(newline.join([*["", ""] * bool(old), *lines, ""]).encode())
    return [f"{'Added to' if old else 'Wrote'} {config}."]


def _obstacle(config: Path, layout: CourseLayout) -> str:
    if layout.fault:
        return f"it could not be loaded ({layout.fault})"
    if layout.own_lists:
        return "it sets preprocessors of its own"
    if config.is_symlink():
        return "it is a link, which other courses may share"
    if config.exists() and not (os.access(config, os.W_OK) and config.stat().st_mode & 0o222):
        return "it is read-only"
    return ""
