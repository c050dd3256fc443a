"""Honest slips and shortcuts in each kind with steps: python benchmarks/fairness.py [VARIANTS]"""

import sys
from pathlib import Path
from random import Random
from statistics import mean

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import pen_and_paper as paper
from shortcut_search import best_recipe, share

from backprop_kit.grader.exercises.catalogue import draw, to_table

SEARCHED, STARTS = 8, 2  # the variants that a recipe is found on, and the climbs


def measure(kind, level, count, search):
    rng = Random(f"{kind} {level}")
    drawn = [draw(kind, 10**6 + seed, {"level": level}) for seed in range(count)]
    variants = [(exercise, to_table(exercise)) for exercise in drawn]
    rejected, alone, reviewed, dodges, invented = 0, 0, 0, [], []
    for exercise, file in variants:

        def marked(sheet, exercise=exercise):
            return exercise.mark(exercise.solve() | sheet)  # any choices are answered rightly

        def earned(sheet):
            report = marked(sheet)
            return report.score / report.max

        rejected += sum(not marked(paper.worked(file, way)).full for way in paper.ROUNDINGS)
        name, sheet = paper.with_a_slip(file, rng)
        report = marked(sheet)
        alone += all(mark.full or mark.name == name for mark in report.marks)
        reviewed += bool(report.doubt)
        dodges.append(list(map(earned, paper.without_the_main_skill(file, rng))))
        if kind == "backprop":
            invented.append(earned(paper.with_invented_deltas(file, rng)))
    cells = [
        f"honest sheets that lost {rejected} of {count * len(paper.ROUNDINGS)}",
        f"slip cost one step {alone / count:.1%} (to review {reviewed / count:.1%})",
        f"main skill skipped {max(map(mean, zip(*dodges, strict=True))):.1%}",
    ]
    if invented:
        cells.append(f"invented deltas {mean(invented):.1%}")
    if search:
        recipe = best_recipe(variants[:SEARCHED], rng, STARTS)
        cells.append(f"best shortcut {share(recipe, variants):.1%} {recipe}")
    print(f"{kind} {level}: {'; '.join(cells)}", flush=True)


if __name__ == "__main__":
    words = [word for word in sys.argv[1:] if word != "--no-search"]
    for kind in words[1:] or paper.KINDS_WITH_STEPS:
        for level in ("easy", "normal", "hard"):
            measure(kind, level, int(words[0]) if words else 1000, "--no-search" not in sys.argv)
