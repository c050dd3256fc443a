from contextlib import closing

import pytest
from classroom import answers, grade, issue, put, scores, solved, trace, zipped

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.grading.submission import SubmissionMarker
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.trace.answers import write_answers

TWO = '[[problems]]\nkind = "recall"\npoints = 4\n[[problems]]\nkind = "backprop"\npoints = 6\n'


def test_overriding_the_one_photographed_problem_settles_its_review(kit):
    put({"two.toml": TWO})
    issue(kit, 1, "two.toml")
    typed = solved(kit, "s001", "p1_")
    put({"in/s001/typed.txt": typed, "in/s001/photo.jpg": b"\xff\xd8"})
    row = grade(kit)["s001"]
    assert (row["status"], row["p1"], row["p2"]) == ("needs-review", "4", "")
    put({"results/overrides.csv": "student,problem,score\ns001,p2,5\n"})
    assert scores(grade(kit)) == {"s001": "9"}


def changed(student, text, name="delta1_2"):
    """The right answers, with this text in place of one line."""
    work = trace(student)
    line = text.format(work.pop(name))
    return f"{write_answers(work)}{line}\n"


def test_what_is_not_plain_goes_to_review_and_what_is_plainly_wrong_does_not(kit):
    doubtful = {
        "delta1_2 = {} or 0.5": "delta1_2 can't be read",
        "delta1_2 = {}\ndelta1_2 = 0.5": "delta1_2 can't be read",
        "delta1_2 = 0.2 * 0.3": "delta1_2 can't be read",
        "detla1_2 = {}": "was not understood",
        "The second hidden delta is {}": "was not understood",
        "delta1_2 = 0.5\nSorry, I mean {}": "may have been misread",
    }
    plain = ["delta1_2 = 0.5 (rounded)", "delta1_2 =", "Name: Sim One", "x1 = 0.35\ndelta1_2 = 0.5"]
    issue(kit, len(doubtful) + len(plain))
    texts = {f"s{n:03}": text for n, text in enumerate([*doubtful, *plain], 1)}
    put({f"in/{id}.txt": changed(id, text) for id, text in texts.items()})
    for id, row in grade(kit).items():
        assert row["status"] == ("graded" if texts[id] in plain else "needs-review"), texts[id]
        assert doubtful.get(texts[id], "") in row["reason"]


def test_check_quotes_the_line_that_it_did_not_understand(kit):
    issue(kit, 1)
    put({"a.txt": changed("s001", "The second hidden delta is {}")})
    assert "The second hidden delta is" in kit("check", "issued/key/s001.toml", "a.txt").output


def test_an_untouched_sheet_is_not_a_mark_of_zero(kit):
    issue(kit, 2)
    untouched = "".join(f"{name} = \n" for name in trace("s001"))
    put({"s001.txt": untouched, "s002/a.txt": answers("s002"), "s002/b.txt": untouched}, "in")
    rows = grade(kit)
    assert scores(rows) == {"s001": "needs-review", "s002": "23"}
    assert "no answer is filled in" in rows["s001"]["reason"]


@pytest.mark.parametrize(
    "later",
    [
        {"s001_v2.pdf": "%PDF"},
        {"s001 (1).txt": ""},
        {"s001 (1).txt": "u1_1 = "},
        {"s001 (1).txt": "I have changed my mind."},
        {"s001_v2.docx": b"PK broken"},
        {"s001_v2.zip": zipped({"photo.jpg": "x"})},
    ],
)
@pytest.mark.parametrize("mistake", [None, "sign-flipped"])
def test_a_later_attempt_that_cannot_be_read_goes_to_review(kit, later, mistake):
    issue(kit, 1)
    put({"s001.txt": answers("s001", mistake)} | later, "in")
    assert "came after s001.txt" in grade(kit)["s001"]["reason"]


@pytest.fixture
def batches(tmp_path):
    """Marks a two-problem paper that came in batches, to a score or a doubt for each problem."""
    (tmp_path / "two.toml").write_text(TWO)
    assignment = load_assignment(tmp_path / "two.toml")
    variant = assignment.variant("secret", "s001")
    key = variant.solve()
    first, second = ({n: v for n, v in key.items() if n.startswith(p)} for p in ("p1_", "p2_"))
    texts = {
        "first": write_answers(first),
        "second": write_answers(second),
        "both": write_answers(key),
        "wrong": write_answers(first | dict.fromkeys(second, "99")),
        "unreadable": write_answers(first | second | {"p2_e1": "1 or 2"}),
        "unclear": write_answers(first) + "p2_foo = 0.5",
        "unfinished": write_answers(dict(list(first.items())[:-1])),
    }

    def mark(*files):
        uploads = [
            Upload(name if "." in name else f"{name}.txt", texts.get(name, "\0").encode(), batch=n)
            for n, names in enumerate(files, 1)
            for name in names.split()
        ]
        with closing(SubmissionMarker(assignment, "secret")) as marker:
            parts = marker.mark(variant, uploads, "s001").parts
        return ["doubt" if not p.report or p.report.doubt else round(p.report.score) for p in parts]

    return mark


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["wrong", "both"], [4, 6]),
        (["both", "wrong"], [4, 0]),
        (["wrong", "second"], [4, 6]),
        (["wrong", "both", "wrong"], [4, 0]),
        (["broken.zip photo.jpg", "wrong"], [4, 0]),
        (["wrong photo.jpg"], [4, 0]),
        (["wrong", "photo.jpg"], [4, "doubt"]),
        (["wrong", "broken.zip"], [4, "doubt"]),
        (["first", "photo.jpg"], [4, "doubt"]),
        (["photo.jpg", "first"], [4, "doubt"]),
        (["unreadable"], [4, "doubt"]),
        (["unclear"], [4, "doubt"]),
        (["wrong both"], [4, "doubt"]),
        (["second unfinished photo.jpg"], ["doubt", 6]),
    ],
)
def test_each_problem_has_its_own_latest_attempt_and_its_own_doubt(batches, files, expected):
    assert batches(*files) == expected
