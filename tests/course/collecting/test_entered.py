"""Whichever answers a marker enters, the marks are those of a file that held them."""

from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.course.decisions.decided import Decided
from backprop_kit.grader.course.decisions.records import Decision, Matter
from backprop_kit.grader.course.grading.submission import SubmissionMarker
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.trace.answers import write_answers

ASSIGNMENT = load_assignment("hand-backprop")
VARIANT = ASSIGNMENT.variant("secret", "s001")
RIGHT = VARIANT.solve()
NAMES = st.sampled_from(list(RIGHT))
CHANGES = st.dictionaries(NAMES, st.sampled_from(["", "0.4321", "-7"]), max_size=4)


def marked(answers, *decisions):
    with closing(SubmissionMarker(ASSIGNMENT, "secret")) as marker:
        file = Upload("s001.txt", write_answers(answers).encode())
        return marker.mark(VARIANT, [file], "s001", Decided(decisions))


@settings(max_examples=25)
@given(typed=CHANGES, entered=CHANGES, mended=st.sets(NAMES, max_size=3))
def test_entering_answers_is_like_typing_them(typed, entered, mended):
    typed, entered = RIGHT | typed, entered | {name: RIGHT[name] for name in mended}
    seen = tuple(marked(typed).pieces)
    decisions = [Decision(Matter("answer", "s001", n), t, seen=seen) for n, t in entered.items()]
    assert marked(typed, *decisions).parts == marked(typed | entered).parts
    resubmitted = marked(typed | {"e1": "0.987"}, *decisions)
    assert resubmitted.outdated == decisions
    assert resubmitted.parts == marked(typed | {"e1": "0.987"}).parts
