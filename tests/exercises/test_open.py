import pytest
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.course.collecting.work import mark_file
from backprop_kit.grader.exercises.catalogue import draw
from backprop_kit.grader.exercises.open import Open
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.trace.answers import write_answers

QUIZ = draw("concept", 1, {"count": 1})
PAPER = Paper.of([Open(text="Why?"), QUIZ, Open(text="How?")])
RIGHT = QUIZ.solve()["q1"]
LINES = ["p2_q1 = 9", "p3_answer =", "> so", "# no", "", "  a = b", "| p2_q1 | 8 |", "Ω <b>", "0,5"]


def marked(folder, text):
    (folder / "a.txt").write_text(text, "utf-8")
    return mark_file(folder / "a.txt", PAPER)


@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=6).map("\n".join))
def test_an_open_answer_is_kept_whole_and_is_no_other_answer(tmp_path_factory, essay):
    answers = {"p1_answer": essay, "p2_q1": RIGHT, "p3_answer": "Thus."}
    report = marked(tmp_path_factory.getbasetemp(), write_answers(answers))
    assert [mark.written for mark in report.marks] == [essay.strip(), RIGHT, "Thus."]
    assert report.score == 1 and not report.notes


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_one_that_was_typed_bare_runs_on_to_the_next_answer(tmp_path, newline):
    lines = ["P1_answer: Since x = 2, # of them", "", "is 4.", f"p2_q1 = {RIGHT}"]
    report = marked(tmp_path, newline.join(lines))
    assert report["p1_answer"].written == "Since x = 2, # of them\n\nis 4."
    assert report["p2_q1"].full


def test_it_waits_for_a_person_even_if_it_is_empty_or_is_the_model_answer():
    question = Open(text="Why?", answer="Because.")
    for written in "", "Because.":
        report = question.mark({"answer": written})
        assert report.doubt and not report.score
    assert [bool(mark.doubt) for mark in PAPER.mark({"p2_q1": RIGHT}).marks] == [True, False, True]
