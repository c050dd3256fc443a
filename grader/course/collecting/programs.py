"""Which of a student's code files are one program, and which are attempts at the same functions."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from backprop_kit.grader.course.collecting.attempts import newest
from backprop_kit.grader.course.collecting.work import Work

LOADS = re.compile(r"(?:^[ \t]*|; *)(?:from|import|%run|%load)\b([^#;\n]*)", re.MULTILINE)
MOST_MODULES = 200  # that are searched for one another's names


class SourceTree(NamedTuple):
    """A file with all that it imports of the student's own."""

    main: Work
    modules: list[Work]
    functions: set[str]  # the graded ones that they define between them


def programs(works: list[Work], functions: Sequence[str]) -> list[list[SourceTree]]:
    """Groups of attempts at the same functions, the group with most functions first."""
    names = "|".join(functions)
    definition = re.compile(rf"\bdef +({names})\b|^({names}) *= *lambda\b", re.MULTILINE)
    defines = {work: set(map("".join, definition.findall(work.text))) for work in works}
    files = [work for work in works if work.is_code]
    if not any(defines[work] for work in files):  # then a .txt or a text entry will do
        files += [work for work in works if defines[work]]
    files = sorted(files, key=lambda work: -len(defines[work]))[:MOST_MODULES]
    imports = {work: _imported(work, files) for work in files}
    trees = []
    for work in files:
        modules = _reached(work, imports)
        defined = defines[work].union(*(defines[module] for module in modules))
        trees.append(SourceTree(work, modules, defined))
    reach = {tree.main: tree.functions for tree in trees}
    # A script that only tries out another file is no attempt, and nor is an imported module.
    trees = [
        tree
        for tree in trees
        if defines[tree.main]
        or (tree.functions and all(reach[module] != tree.functions for module in tree.modules))
    ]
    groups: list[list[SourceTree]] = []
    imported: set[Work] = set()
    for tree in sorted(trees, key=lambda tree: (-len(tree.functions), -len(tree.modules))):
        if tree.main in imported:
            continue
        imported.update(tree.modules)
        for group in groups:
            if 2 * len(group[0].functions & tree.functions) >= len(group[0].functions):
                group.append(tree)
                break
        else:
            groups.append([tree])
    return groups


def files_by_name(works: list[Work]) -> dict[str, bytes]:
    """The latest of each file, under the path that the student gave it."""
    versions: dict[str, list[Work]] = {}
    for work in works:
        if not work.upload.fault:
            versions.setdefault(work.upload.own_path, []).append(work)
    return {path: newest([w.upload for w in same]).data for path, same in versions.items()}


def _imported(work: Work, files: list[Work]) -> list[Work]:
    words = set(re.findall(r"\w+", " ".join(LOADS.findall(work.text))))
    own = work.upload.own_path
    return [f for f in files if f.upload.own_path != own and _module_name(f) in words]


def _module_name(work: Work) -> str:
    path = PurePosixPath(work.upload.own_path)
    return path.parent.name if path.stem == "__init__" else path.stem


def _reached(work: Work, imports: dict[Work, list[Work]]) -> list[Work]:
    found, seen = [work], {work}
    for file in found:
        found += [module for module in imports[file] if module not in seen]
        seen.update(imports[file])
    return found[1:]
