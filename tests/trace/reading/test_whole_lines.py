"""Answers to an instructor's own question, written as its sheet prints them."""

import pytest
from own_questions import variant

from backprop_kit.grader.course.collecting.work import mark_file

GIVENS = {"x": {"vector": [0.5, -1.5]}, "c": 3}
STEPS = {"z": "c * x", "M": "outer(z, x)", "L": "sum(z^2)", "dz": "diff(L, z)", "dc": "diff(L, c)"}


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("z = (1.5, -4.5)", "z_1 z_2"),
        ("z = c·x = [1.5,-4.5]ᵀ", "z_1 z_2"),
        ("z = (1,5; −4,5)", "z_1 z_2"),
        ("M = [[0.75, -2.25], [-2.25, 6.75]]", "M_1_1 M_1_2 M_2_1 M_2_2"),
        ("∂L/∂z = (3, -9)\nz_1 = 1.5", "z_1 dz_1 dz_2"),
        ("z_2 = -4.5\n∂L/∂z₂ = -9\ndL/dc = 2·7.5 = 15", "z_2 dz_2 dc"),
        ("z = (1.5, -4.5, 7)\nL = 22.5", "L"),
    ],
)
def test_whole_arrays_and_derivatives_are_read(tmp_path, text, right):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    marks = mark_file(tmp_path / "a.txt", variant(GIVENS, STEPS)).marks
    assert {m.name: m.verdict for m in marks if m.verdict != "blank"} == dict.fromkeys(
        right.split(), "correct"
    )
