"""A whole week of teaching, through the commands."""

import random
import shutil
from pathlib import Path

import pytest
from classroom import grade, ids, issue, override, put, scores, solved, table, text, zipped

FILE = """due = 2020-03-05 23:59:00
late = {{ penalty = "25%" }}
extensions = {{ {extensions} }}
[[problems]]
kind = "recall"
points = {p1}
[[problems]]
kind = "backprop"
points = 20
[[problems]]
kind = "recall"
points = 5
"""


class Week:
    """Each step is a command. Beside it is kept what an instructor would work out on paper."""

    def __init__(self, kit):
        self.kit, self.size, self.p1, self.excused = kit, 5, 10, False
        self.rows, self.solves, self.late = [], {}, set()
        self.issue()

    def issue(self):
        extensions = 's005 = "excused"' if self.excused else ""
        put({"week.toml": FILE.format(p1=self.p1, extensions=extensions)})
        issue(self.kit, self.size, "week.toml")

    def hand_in(self, source, work):
        files = {
            f"{name}.txt": "".join(solved(self.kit, name[:4], problem) for problem in problems)
            for name, problems in work.items()
        }
        put({source: zipped(files)})
        grade(self.kit, source)
        Path(source).unlink()
        self.solves |= {name[:4]: problems for name, problems in work.items()}
        self.late |= {name[:4] for name in work if "LATE" in name}

    def grade(self):
        every = "p1", "p2", "p3"
        self.hand_in("main.zip", {"s001": every, "s002": every[:2], "s003": every[1:]})

    def late_batch(self):
        self.hand_in("late.zip", {"s004_LATE": ("p1", "p2"), "s005_LATE": ("p2",)})

    def late_joiner(self):
        self.size = 6
        self.issue()
        self.hand_in("joiner.zip", {"s006": ("p1",)})

    def overrides(self):
        self.rows += ["s001,,+2,Neat", "s002,,-20%,No working", "s003,p1,4,Oral"]
        override(*self.rows)

    def extension(self):
        self.excused = True
        self.issue()

    def points(self):
        self.p1 = 15
        self.issue()

    def void(self):
        self.rows.append("*,p3,void,A misprint")
        override(*self.rows)

    def regrade(self):
        shutil.rmtree("results/feedback", ignore_errors=True)

    def expected(self, student):
        worth, overridden = {"p1": self.p1, "p2": 20, "p3": 5}, "s001,,+2,Neat" in self.rows
        earned = {problem: worth[problem] for problem in self.solves.get(student, ())}
        if overridden and student == "s003":
            earned["p1"] = 4
        if not earned:
            return "missing"
        if "*,p3,void,A misprint" in self.rows:
            earned["p3"] = 5
        total = sum(earned.values())
        if student in self.late and not (self.excused and student == "s005"):
            total *= 0.75
        if overridden:
            total = {"s001": total + 2, "s002": total * 0.8}.get(student, total)
        return f"{round(total, 2):g}"

    def marks(self):
        return scores(grade(self.kit, None))


STEPS = [
    "late_joiner",
    "grade",
    "overrides",
    "late_batch",
    "extension",
    "points",
    "void",
    "regrade",
]
IN_THE_END = ["42", "32", "29", "30", "25", "20"]


def test_the_whole_week(kit):
    week, nothing = Week(kit), "missing"
    after = [
        [nothing, nothing, nothing, nothing, nothing, "10"],
        ["35", "30", "25", nothing, nothing, "10"],
        ["37", "24", "29", nothing, nothing, "10"],
        ["37", "24", "29", "22.5", "15", "10"],
        ["37", "24", "29", "22.5", "20", "10"],
        ["42", "28", "29", "26.25", "20", "15"],
        IN_THE_END,
        IN_THE_END,
    ]
    for step, marks in zip(STEPS, after, strict=True):
        getattr(week, step)()
        assert week.marks() == dict(zip(ids(6), marks, strict=True)), step
    assert {row["max"] for row in table("results/grades.csv")} == {"40"}
    told = {
        "s001": ["changed your mark by +2", "Neat", "full marks for p3", "A misprint"],
        "s002": ["changed your mark by −20%", "No working"],
        "s003": ["set the mark for p1 to 4"],
        "s004": ["late, which cost 25% of its mark (points: 10)"],
    }
    for student, remarks in told.items():
        assert all(remark in text(f"results/feedback/{student}.html") for remark in remarks)
    assert "which cost" not in text("results/feedback/s005.html")


@pytest.mark.parametrize("seed", range(6))
def test_no_order_of_the_steps_loses_a_mark(kit, seed):
    week = Week(kit)
    for step in random.Random(seed).sample(STEPS, len(STEPS)):
        getattr(week, step)()
        if week.solves:
            assert week.marks() == {id: week.expected(id) for id in ids(week.size)}, step
    assert list(week.marks().values()) == IN_THE_END
