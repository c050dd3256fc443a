import classroom
from nbgrader_course import Course, grade_id, text
from own_course import ESSAY, put_own

from backprop_kit.grader.hooks.nbgrader.variants import Variants


def test_an_open_answer_has_a_text_cell_and_waits_for_the_instructor(kit, tmp_path):
    course = Course(tmp_path / "nb", put_own()).release()
    for released in map(classroom.text, course.path("release").parent.iterdir()):
        assert "Quarterly" not in released and "sketch" not in released
    right = Variants(course.root, course.name).drawn("s1").solve()["p1_q1"]
    notebook = course.filled(answers={"p1_q1": right})
    assert "![A logo](data:image/png" in text(notebook["cells"][0])
    next(c for c in notebook["cells"] if grade_id(c) == "kit-open-p2_answer")["source"] = ESSAY
    course.hand_in("s1", notebook)
    assert kit("grade", course.name, course.root, "--out=results", "--workers=1").exit_code == 0
    assert course.standing()["s1"][:2] == (4, True)
    classroom.override("s1,p2,5")
    assert kit("grade", course.name, course.root, "--out=results", "--workers=1").exit_code == 0
    assert course.standing()["s1"][:2] == (9, False)
    assert "It shrinks:\np1_q1 = 4" in classroom.text("results/feedback/s1.html")
