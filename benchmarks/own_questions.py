"""Instructors' own questions: their speed, and how a simulated student's sheets are marked.

python benchmarks/own_questions.py [VARIANTS]
"""

import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from statistics import mean

from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise, to_toml

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import own_question_student as student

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


if __name__ == "__main__":
    print(f"CPU ms{'answers':>26}   first  slowest  mean draw  mark right  one wrong  all wrong")
    for topic, path in topics().items():
        speed(topic, tomllib.loads(path.read_text("utf-8")))
    for name in student.WAYS:
        speed(name, student.question(name))
    for name in student.WAYS:
        accuracy(name, int(sys.argv[1]) if sys.argv[1:] else 1000)
