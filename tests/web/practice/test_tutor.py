import html
import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated_student import Student

from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.exercises.catalogue import KINDS, draw, to_table
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS

LEVELS = ("easy", "normal", "hard")
BACKPROP = Link("backprop", 3, "easy")


def text_of(markup):
    return html.unescape(re.sub("<[^>]+>|\u200b", "", markup))


def label(diagram, place):
    return text_of(re.search(f'<text data-place="{place}".*?</text>', diagram)[0])


@pytest.mark.parametrize(("kind", "level"), [*product(KINDS, LEVELS), *product(topics(), ["easy"])])
def test_every_problem_can_be_opened_helped_with_and_solved(client, step, kind, level):
    for seed, language, notation in [(0, "en", "slides"), (1, "el", "note"), (2, "ru", "nielsen")]:
        link = Link(kind, seed, level, notation, language)
        key = problem_at(link).solve()
        page = client.get(f"/problem?{link.query()}").text
        assert sorted(re.findall(r'<\w+ class="[^"]*" data-question="(\w+)"', page)) == sorted(key)
        for name in list(key)[:: len(key) // 4 + 1]:
            assert step(link, name)["offer"]
            helped = step(link, name, hints=20)
            assert helped["advice"] and helped["hint_spoken"] and not helped["offer"]
            assert not helped["notes"] and not helped["finished"]
            assert step(link, name, key)["finished"]
        assert client.get(f"/solution?{link.query()}").status_code == 200


@pytest.mark.parametrize("kind", KINDS)
def test_the_syllabus_lists_just_the_skills_that_problems_have(kind):
    links = [Link(kind, seed, level) for seed in range(12) for level in LEVELS]
    topics = {q.topic for link in links for q in problem_at(link).questions}
    assert topics == set(SYLLABUS.chapters[kind].skills)


@pytest.mark.parametrize("kind", SYLLABUS.chapters)
def test_changing_the_language_changes_no_answer(kind):
    for level in LEVELS:
        english, greek = (problem_at(Link(kind, 5, level, "slides", l)) for l in ("en", "el"))
        assert greek.mark(english.solve()).full


def test_a_number_is_shown_as_it_was_read(step):
    note = step(BACKPROP, "u1_1", {"u1_1": "−2,4×10⁻³"})["notes"]["u1_1"]
    assert note["text"] == "✗ wrong, read as −0.0024"


def test_the_slides_mistake_is_named_and_followed_through(step):
    trace = Student(to_table(problem_at(BACKPROP)), slip="updated-weights").trace()
    reply = step(BACKPROP, "delta1_1", {name: trace[name] for name in problem_at(BACKPROP).ask})
    assert "updated-weights" in reply["notes"]["delta1_1"]["mistakes"]
    assert "already changed" in reply["advice"] and "already changed" in reply["verdict_spoken"]
    assert {name for name, note in reply["notes"].items() if not note["full"]} <= {
        "delta1_1",
        "delta1_2",
    }


@pytest.mark.parametrize("slip", ["slope-omitted", "sign-flipped"])
def test_what_rests_on_a_mended_delta_says_so_until_it_is_worked_again(step, slip):
    key = problem_at(BACKPROP).solve()
    trace = Student(to_table(problem_at(BACKPROP)), slip=slip).trace()
    answers = {name: trace[name] for name in key} | {"w1_2_2": "7.1234"}
    changes = []

    def mend(name):
        changes.append([name, answers[name]])
        answers[name] = key[name]
        notes = step(BACKPROP, name, answers, changes=changes)["notes"]
        return {name: note["text"] for name, note in notes.items() if "old" in note["text"]}

    assert mend("delta2_1")["w2_1_1"] == "✗ uses the old δ₁(2)"
    resting = mend("delta1_1")
    assert (resting["w2_1_2"], resting["w1_1_1"]) == (
        "✗ uses the old δ₁(2)",
        "✗ uses the old δ₁(1)",
    )
    assert "w1_2_2" not in resting and "w2_1_1" not in mend("w2_1_1")
    told = step(BACKPROP, "w2_1_2", answers, changes=changes)
    assert "old value of δ₁(2)" in told["advice"] and "arithmetic" not in told["advice"]
    assert not told["notes"]["w2_1_2"]["stumble"] and not told["notes"]["w2_1_2"]["mistakes"]


def test_a_mistake_that_is_one_of_several_is_not_given_to_the_record(step):
    link = Link("perceptron", 1)
    exercise = problem_at(link)
    name, text = next(
        (name, wrong.text)
        for name in exercise.ask
        for wrong in exercise.wrong_answers(name)
        if len(exercise.mark({name: wrong.text})[name].mistakes) > 1
    )
    told = step(link, name, {name: text})
    assert told["notes"][name]["mistakes"] == [] and told["notes"][name]["stumble"]
    assert "</span> or <span" in told["advice"]


def test_hints_come_in_stages_and_only_the_last_holds_the_answer(step):
    answer = problem_at(BACKPROP).solve()["a1_1"]
    stages = [step(BACKPROP, "a1_1", {"u1_1": "0.1234"}, hints) for hints in range(4)]
    offers = ["Show the formula", "Put in my numbers", "Show the answer", ""]
    assert [stage["offer"] for stage in stages] == offers
    assert ["0.1234" in stage["advice"] for stage in stages] == [False, False, True, True]
    assert [answer in str(stage) for stage in stages] == [False, False, False, True]
    assert "An earlier step of yours is wrong" in stages[3]["advice"]


def test_the_page_holds_no_answer(client):
    page = client.get(f"/problem?{BACKPROP.query()}").text
    assert not [text for text in problem_at(BACKPROP).solve().values() if text.lstrip("-") in page]


def test_the_diagram_shows_the_students_values_and_the_weight_that_the_step_uses(step):
    link = Link("backprop", 3)
    old = f"{problem_at(link).layers[1].weights[0][0]}".replace("-", "−")
    answers = {"a1_1": "0.4321", "w2_1_1": "0.1111"}
    hidden = step(link, "delta1_1", answers)["diagram"]
    assert "a1(1) = 0.4321" in text_of(hidden)
    assert label(hidden, "2_1_1") == f"w11(2) = {old}"
    assert label(step(link, "w2_1_1", answers)["diagram"], "2_1_1") == f"w11(2) = {old} → ?"
    again = step(link, "next_u2_1", answers)["diagram"]
    assert (label(again, "2_1_1"), label(again, "2_1_2")) == ("w11(2) = 0.1111", "w12(2) = ?")


def test_a_wrong_design_is_drawn_and_a_rescaled_one_is_right(step):
    links = (Link("threshold-design", seed) for seed in range(50))
    link = next(link for link in links if problem_at(link).region)
    key = problem_at(link).solve()
    wrong = step(link, "w1_1_1", dict.fromkeys(key, "1"))
    assert "It is wrong at the cross" in wrong["advice"] and not wrong["finished"]
    assert step(link, "w1_1_1", {name: str(2 * float(w)) for name, w in key.items()})["finished"]


def test_every_box_of_a_partly_right_design_gets_the_designs_verdict(step):
    links = (Link("threshold-design", seed) for seed in range(50))
    link = next(link for link in links if problem_at(link).region)
    key = problem_at(link).solve()
    answers = key | {"w2_1_0": "99"}
    for name in key:
        told = step(link, name, answers)
        assert "comment wrong" in told["advice"] and told["offer"]


def test_no_link_reaches_the_seeds_of_generate():
    generated = {draw("backprop", seed).code for seed in range(20)}
    assert not generated & {problem_at(Link("backprop", seed)).code for seed in range(20)}


ODD = ["1e99", "-9e99", "0", "1e-99", "9" * 100, "1/0", "nan", "9^9^9", "<script>x</script>", "\0"]


@settings(max_examples=250)
@given(st.sampled_from(list(SYLLABUS.chapters)), st.sampled_from(LEVELS), st.data())
def test_whatever_is_typed_gets_a_reply_and_stays_text(step, kind, level, data):
    link = Link(kind, 0, level)
    names = st.sampled_from(list(problem_at(link).ask))
    texts = st.sampled_from(ODD) | st.text(max_size=12)
    answers = data.draw(st.dictionaries(names, texts, max_size=8))
    reply = step(link, data.draw(names), answers, data.draw(st.integers(0, 4)))
    assert "<script" not in reply["advice"] + reply["diagram"]
