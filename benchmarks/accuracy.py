"""The marker against simulated students: python benchmarks/accuracy.py [VARIANTS]"""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from simulated_student import HABITS, MIXED_OPTIONS, SLIPS, Student, can_make, lazy_sheet

from backprop_kit.grader.exercises.catalogue import draw, to_table


def main(variants):
    tried, named, passed = Counter(), Counter(), Counter()
    rejected, laziest = 0, 0.0
    for seed in range(variants):
        exercise = draw("backprop", 10**6 + seed, MIXED_OPTIONS[seed % len(MIXED_OPTIONS)])
        file = to_table(exercise)
        rejected += sum(not exercise.mark(Student(file, habit).trace()).full for habit in HABITS)
        lazy = exercise.mark(lazy_sheet(file))
        laziest = max(laziest, lazy.score / lazy.max)
        for n, slip in enumerate(SLIPS):
            if can_make(file, slip):
                habit = list(HABITS)[(seed // len(MIXED_OPTIONS) + n) % len(HABITS)]
                report = exercise.mark(Student(file, habit, slip).trace())
                tried[slip] += 1
                named[slip] += any(slip in mark.mistakes for mark in report.marks)
                passed[slip] += report.full
    print(f"honest sheets that lost a mark: {rejected} of {variants * len(HABITS)} (target 0)")
    print(f"best score of a lazy sheet: {laziest:.1%} (target 10% at most)")
    for slip in SLIPS:
        rate = named[slip] / tried[slip]
        print(f"{slip:26} named {rate:7.2%} of {tried[slip]:5}, full marks {passed[slip]}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
