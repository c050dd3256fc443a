"""How often a bug gets a right line and its right name, in any folder of assignments.

    python benchmarks/faulty_lines.py FOLDER… [--each]

A FOLDER is an assignment, or holds several. Beside its own files, each has right submissions in
right/*.py, and bugs.json: a list of bugs, each with its `name`, the `base` submission, the `old`
text and the `new`, its `function`, and the `mistakes` and `lines` of which any is right.
"""

import argparse
import json
import os
import statistics
import time
from collections import Counter
from pathlib import Path

import psutil

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.code.checker import Checker
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.mistakes.in_code import HINTS


def cpu_seconds():
    """Of this process, the fork server and the children that it has waited for."""
    time.sleep(0.02)  # for the last child to be waited for
    servers = psutil.Process(os.getpid()).children()
    return time.process_time() + sum(sum(server.cpu_times()[:4]) for server in servers)


def bugs_in(folder):
    for bug in json.loads((folder / "bugs.json").read_text("utf-8")):
        source = (folder / "right" / f"{bug['base']}.py").read_text("utf-8")
        assert bug["old"] in source, bug["name"]
        yield bug, source.replace(bug["old"], bug["new"], 1).encode()


def judged(bug, report):
    """What is true of one bug's report. The lines are those of its function, if that has any."""
    marks = [mark for mark in report.marks if mark.name == bug["function"] and mark.lines]
    lines = [n for mark in marks or report.marks for n in mark.lines][:3]
    named = {id for mark in report.marks for id in mark.mistakes}
    ids = set(bug["mistakes"])
    facts = {
        "bugs": True,
        "lose marks": not report.full and not report.doubt,
        "a right line": bool({*lines} & {*bug["lines"]}),
        "a right line first": bool({*lines[:1]} & {*bug["lines"]}),
        "only wrong lines": bool(lines) and not {*lines} & {*bug["lines"]},
        "have an id": bool(ids),
        "rightly named": bool(named & ids),
        "have an id that the kit knows": bool(ids & HINTS.keys()),
        "wrongly named": bool(named and ids) and not named & ids,
        "named, with no id to compare": bool(named) and not ids,
    }
    return facts, f"lines {lines} of {bug['lines']}, named {sorted(named)} of {bug['mistakes']}"


def score(folder, each):
    counts, seconds = Counter(), []
    with Checker(load_code_assignment(folder), "benchmark") as checker:
        for path in sorted((folder / "right").glob("*.py")):
            full = checker.check(path.name, path.read_bytes()).full
            counts.update({"right submissions": 1, "full marks": full})
            if each and not full:
                print(f"  right/{path.name} loses marks")
        for bug, data in bugs_in(folder):
            start = cpu_seconds()
            report = checker.check("submission.py", data, lines=True)
            seconds.append(cpu_seconds() - start)
            facts, remark = judged(bug, report)
            counts.update({fact: int(holds) for fact, holds in facts.items()})
            if each:
                sign = "✓" if facts["a right line"] else "✗" if facts["only wrong lines"] else "·"
                print(f"  {sign} {bug['name']:44} {seconds[-1]:4.2f} s  {remark}")
    return counts, seconds


def show(title, counts, seconds):
    print(title)
    for fact, whole in [
        ("full marks", "right submissions"),
        ("lose marks", "bugs"),
        ("a right line", "bugs"),
        ("a right line first", "bugs"),
        ("only wrong lines", "bugs"),
        ("rightly named", "have an id"),
        ("have an id that the kit knows", "have an id"),
        ("wrongly named", "bugs"),
        ("named, with no id to compare", "bugs"),
    ]:
        share = counts[fact] / max(counts[whole], 1)
        print(f"  {fact:30} {counts[fact]:3} of {counts[whole]:3}  {share:4.0%}")
    if seconds:
        median, mean = statistics.median(seconds), statistics.mean(seconds)
        print(
            f"  CPU for a bug: median {median:.2f} s, mean {mean:.2f} s, most {max(seconds):.2f} s"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--each", action="store_true", help="print a line for each bug")
    options = parser.parse_args()
    total, times = Counter(), []
    for folder in sorted(path.parent for top in options.folders for path in top.rglob("bugs.json")):
        try:
            counts, seconds = score(folder, options.each)
        except KitError as error:  # all of its submissions then count as failures
            print(f"{folder} was refused: {error}")
            bugs = [bug for bug, _ in bugs_in(folder)]
            counts = Counter(
                {"bugs": len(bugs), "have an id": sum(bool(b["mistakes"]) for b in bugs)}
            )
            counts["right submissions"], seconds = len([*folder.glob("right/*.py")]), []
        show(folder.name, counts, seconds)
        total.update(counts)
        times += seconds
    show("In all", total, times)


if __name__ == "__main__":
    main()
