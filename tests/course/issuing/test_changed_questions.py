"""Mending an instructor's own question after it was issued."""

from pathlib import Path

import pytest
from own_questions import SHARED_INPUT

from backprop_kit.grader.exercises.catalogue import load_exercise

NEW_X = 'new_x = "x - rate * dx"'
ISSUED = SHARED_INPUT + 'last = { formula = "new_x + y", show = false }\n'
MISTAKE = '[[mistakes]]\nstep = "dx"\nformula = "dq * 1.3"\nid = "own"\nhint = "No."\n'


@pytest.mark.parametrize(
    ("mended", "fits"),
    [
        (ISSUED + MISTAKE, True),
        (ISSUED.replace("new_x + y", "new_x - y"), True),
        (ISSUED.replace(NEW_X, 'new_x = { formula = "x - rate * dx", weight = 2 }'), True),
        (ISSUED.replace(NEW_X, 'new_x = "x + rate * dx"'), False),
        (ISSUED.replace("diff(f, x)", "diff(f, y)"), False),
        (ISSUED.replace("rate = 0.1", "rate = 0.2"), False),
    ],
    ids=["mistake", "unshown formula", "weight", "shown formula", "derivative", "given"],
)
def test_all_but_what_the_sheet_shows_can_be_mended(kit, mended, fits):
    def variants():
        return [load_exercise(path) for path in sorted(Path("out/key").glob("s*.toml"))]

    Path("roster.csv").write_text("student\n" + "".join(f"s{n}\n" for n in range(4)))
    Path("q.toml").write_text(ISSUED)
    words = "issue", "q.toml", "--roster", "roster.csv", "--out", "out"
    assert kit(*words).exit_code == 0
    before = variants()
    Path("q.toml").write_text(mended)
    assert kit(*words).exit_code == (0 if fits else 2)
    after = variants()
    assert [(v.givens, v.code) for v in after] == [(v.givens, v.code) for v in before]
    assert ((after[0].steps, after[0].mistakes) != (before[0].steps, ())) == fits
