"""Instructors' own questions: their speed, and how a simulated student's sheets are marked.

python benchmarks/own_questions.py [VARIANTS]
"""

import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from random import Random
from statistics import mean

from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_toml

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import own_question_student as student
from chain_rule_student import Question

TIMED = 200  # variants of each question


def milliseconds(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return 1000 * (time.process_time() - start), result


def from_its_file(variant):
    return parse_exercise(tomllib.loads(to_toml(variant)), "variant")


def speed(name, question):
    first, _ = milliseconds(draw, "custom", "first", {"question": question})
    costs = {"draw": [], "right": [], "one wrong": [], "all wrong": []}
    for seed in range(TIMED):
        cost, drawn = milliseconds(draw, "custom", seed, {"question": question})
        costs["draw"].append(cost)
        variant, key = from_its_file(drawn), drawn.solve()
        wrong = {step: f"{float(key[step]) + 0.3719 * n:.4f}" for n, step in enumerate(key, 1)}
        one = dict([list(wrong.items())[seed % len(wrong)]])
        for sheet, answers in (("right", key), ("one wrong", key | one), ("all wrong", wrong)):
            costs[sheet].append(milliseconds(variant.mark, answers)[0])
    means = "".join(f"{mean(each):11.1f}" for each in costs.values())
    print(f"{name:24}{len(key):8}{first:8.0f}{max(costs['draw']):9.1f}{means}")


def accuracy(name, variants):
    counts = Counter()
    for seed in range(variants):
        variant = draw("custom", seed, {"question": student.question(name)})
        counts.update(student.tally(name, to_toml(variant), from_its_file(variant).mark))
    print(f"{name}, {variants} variants: " + "; ".join(f"{k} {n}" for k, n in counts.items()))


def routes(gates, errors, graphs=60):
    """Students who rework none, some or all of their derivatives, after some wrong answers."""
    counts = Counter()
    for seed in range(graphs):
        question = Question(rng := Random(seed), gates)
        table = {"kind": "custom", "digits": 4, "givens": question.givens, "steps": question.steps}
        variant = parse_exercise(table, "variant")
        for reworks in (0, 0.5, 1):
            wrong = question.errors(rng, errors, errors)
            for mark in variant.mark(question.worked(rng, wrong, reworks)).marks:
                fate = "to review" if mark.doubt else "earned" if mark.full else "lost"
                counts["wrong" if mark.name in wrong else "honest", fate] += 1
    told = "; ".join(f"{work} {fate} {n}" for (work, fate), n in sorted(counts.items()))
    print(f"{gates} gates, {errors} wrong values and as many derivatives: {told}")


if __name__ == "__main__":
    print(f"CPU ms{'answers':>26}   first  slowest  mean draw  mark right  one wrong  all wrong")
    for topic, path in topics().items():
        speed(topic, tomllib.loads(path.read_text("utf-8")))
    for name in student.WAYS:
        speed(name, student.question(name))
    for name in student.WAYS:
        accuracy(name, int(sys.argv[1]) if sys.argv[1:] else 1000)
    for gates, errors in ((4, 1), (6, 1), (6, 2), (8, 3)):
        routes(gates, errors)
