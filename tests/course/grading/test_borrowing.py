import random
import re
from pathlib import Path

from classroom import answers, grade, ids, issue, override, put, scores, solved, text, trace
from simulated_student import SLIPS

from backprop_kit.grader.trace.answers import write_answers

PAPER = '[[problems]]\nkind = "recall"\n[[problems]]\nkind = "perceptron"\n'


def test_copies_go_to_review_and_no_honest_student_does(kit):
    issue(kit, 60)
    rng, honest = random.Random(0), ids(55)
    for id in honest:
        values = trace(id, rng.choice(SLIPS))
        for name in rng.sample(list(values), rng.randrange(6)):
            values[name] = f"{float(values[name]) * rng.uniform(0.5, 1.5):.4f}"
        put({f"in/{id}.txt": write_answers(values)})
    theirs = list(trace("s003").items())
    copies = {
        "s056": answers("s060"),  # who handed nothing in
        "s057": answers("s002", "slope-omitted"),
        "s058": write_answers(trace("s058") | dict(theirs[:8])),
        "s059": write_answers(trace("s059") | dict(theirs[-6:])),
    }
    put({f"in/{id}.txt": work for id, work in copies.items()})
    rows = grade(kit)
    assert {id for id, row in rows.items() if row["status"] == "needs-review"} == set(copies)
    assert "fit the variant of s060" in rows["s056"]["reason"]
    assert "s060" not in text("results/feedback/s056.html")
    assert "0 marked in this run" in kit("grade", "issued", "--out", "results").output


def test_feedback_holds_neither_the_key_nor_anything_of_a_classmate(kit):
    issue(kit, 3)
    first, *blank = trace("s001").items()
    put({"in/s001.txt": write_answers(dict([first])), "in/s002.txt": answers("s003")})
    grade(kit)
    override("s002,p1,5,")
    assert scores(grade(kit))["s002"] == "5"
    pages = {path.stem: text(path) for path in Path("results/feedback").iterdir()}
    assert sorted(pages) == ids(3)
    for id, page in pages.items():
        assert [other for other in ids(3) if other in page] == [id]
        shown = re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page)
        unwritten = dict(blank) if id == "s001" else trace(id)
        precise = [value.lstrip("-") for value in unwritten.values() if value[-2:] != "00"]
        assert precise and not [value for value in precise if value in shown]
    assert Path("results/received/key").stat().st_mode == Path("issued/key").stat().st_mode


def test_one_copied_problem_is_reviewed_until_it_is_overridden_or_replaced(kit):
    put({"paper.toml": PAPER})
    issue(kit, 3, "paper.toml")
    put({"in/s001.txt": solved(kit, "s001", "p1") + solved(kit, "s003", "p2")})
    put({"in/s002.txt": solved(kit, "s003", "p1") + solved(kit, "s002", "p2")})
    rows = grade(kit)
    assert [(row["p1"], row["p2"]) for row in rows.values()] == [("10", ""), ("", "10"), ("", "")]
    override("s001,p2,0,")
    put({"late/s002.txt": solved(kit, "s002")})
    assert scores(grade(kit, "late")) == {"s001": "10", "s002": "20", "s003": "missing"}
