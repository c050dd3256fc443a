"""Drawing, marking and rendering every kind: python benchmarks/exercises.py"""

import resource
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from timing import command

from backprop_kit.grader.exercises.catalogue import KINDS, draw, to_toml
from backprop_kit.grader.render.html import feedback_page, marked, solution_page
from backprop_kit.grader.render.sheets import sheet_page
from backprop_kit.grader.trace.answers import write_answers


def milliseconds(job, items):
    start = time.perf_counter()
    results = [job(item) for item in items]
    return (time.perf_counter() - start) / len(results) * 1000, results


def faulty(exercise):
    """The key, with a known wrong value in the first three boxes that have one."""
    wrong_answers = [
        (q.name, t[0].text) for q in exercise.questions if (t := exercise.wrong_answers(q.name))
    ]
    return exercise.solve() | dict(wrong_answers[:3])


def row(title, kind, options, count=100):
    drawing, variants = milliseconds(lambda seed: draw(kind, seed, options), range(count))
    sheets = [(variant, faulty(variant)) for variant in variants]
    marking, reports = milliseconds(lambda pair: pair[0].mark(pair[1]), sheets)
    pages, _ = milliseconds(lambda v: (sheet_page(v), solution_page(v)), variants)
    problems = [marked(*pair) for pair in zip(variants, reports, strict=True)]
    feedback, _ = milliseconds(lambda p: feedback_page("", [p], variants[0].locale), problems)
    print(f"{title:26}{drawing:8.1f}{marking:8.2f}{pages:8.1f}{feedback:10.1f}")


def cold_check(title, exercise):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "x.toml").write_text(to_toml(exercise), encoding="utf-8")
        Path(folder, "x.txt").write_text(write_answers(faulty(exercise)), encoding="utf-8")
        runs = [command("check", "x.toml", "x.txt", cwd=folder, exits=(0, 1)) for _ in range(7)]
    print(f"cold check, {title}: {median(r.seconds for r in runs):.3f} s, {runs[0].megabytes} MB")


def main():
    print(f"--help: {median(command('--help').seconds for _ in range(9)):.3f} s (target 0.1)")
    cold_check("2-2-1 (target 0.3 s, 150 MB)", draw("backprop", 1))
    each, _ = milliseconds(lambda seed: draw("backprop", seed).code, range(5000, 6000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"1,000 screened 2-2-1 variants: {each:.1f} s, {peak} MB (target 10 s, 150 MB)")
    cold_check("8-16-16-4", draw("backprop", 1, {"shape": "8-16-16-4"}))
    print(f"\n{'ms each':26}{'draw':>8}{'mark':>8}{'pages':>8}{'feedback':>10}  (targets 20, 5)")
    for kind in sys.argv[1:] or KINDS:
        for level in ("easy", "normal", "hard"):
            row(f"{kind}, {level}", kind, {"level": level})
    row("backprop, 8-16-16-4", "backprop", {"shape": "8-16-16-4"}, 5)


if __name__ == "__main__":
    main()
