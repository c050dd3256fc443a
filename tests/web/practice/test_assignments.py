import re

import pytest
from starlette.testclient import TestClient

from backprop_kit.grader.course.issuing.revision import open_revision
from backprop_kit.grader.course.problems import topics
from backprop_kit.grader.web.practice.app import practice_app
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import Syllabus

FAUSETT = """
title = "Διπολική"
language = "el"
notation = "nielsen"

[[problems]]
kind = "backprop"
[problems.options]
shape = "2-3-1"
activations = "bipolar-sigmoid"
formulas = false
convention = { order = "layerwise" }

[[problems]]
kind = "derive"
options = { activations = "bipolar-sigmoid", topics = ["output-delta"], shape = "2-1" }
"""


@pytest.fixture(scope="module")
def syllabus(tmp_path_factory):
    file = tmp_path_factory.mktemp("course") / "week.toml"
    file.write_text(FAUSETT, "utf-8")
    return Syllabus(open_revision(file))


@pytest.fixture(scope="module")
def client(syllabus):
    return TestClient(practice_app(None, syllabus), headers={"accept-language": "ru"})


def test_only_the_assignments_problems_are_offered_in_its_language(client):
    home = client.get("/").text
    assert '<html lang="el">' in home and "Διπολική" in home and 'name="level"' not in home
    assert re.findall(r'name="kind" value="([^"]+)"', home) == ["week-1", "week-2", "any"]
    assert {client.get("/new").url.params["kind"] for _ in range(12)} <= {"week-1", "week-2"}
    assert client.get("/problem?kind=backprop&seed=1").status_code == 400


def test_no_link_changes_the_assignments_options_or_shows_its_hidden_formulas(client, syllabus):
    exercise = problem_at(Link("week-1", 4, "easy", "slides", "el"), syllabus)
    assert exercise.plan.sizes == (2, 3, 1) and exercise.notation == "nielsen"
    assert exercise.convention.order == "layerwise"
    assert set(exercise.plan.activations) == {"bipolar-sigmoid"}
    page = client.get("/problem?kind=week-1&seed=4&level=easy&notation=slides").text
    assert '<html lang="el">' in page and 'class="formulas"' not in page


def test_the_bipolar_sigmoid_is_worked_by_the_textbooks_formulas(client, syllabus):
    exercise = problem_at(Link("week-1", 4), syllabus)
    key = exercise.solve()
    u, a, e = key["u2_1"], key["a2_1"], key["e1"]
    answers = {"a2_1": f"2/(1+exp(-({u})))-1", "delta2_1": f"-({e})*0.5*(1+({a}))*(1-({a}))"}
    work = {"step": "a2_1", "answers": key | answers}
    assert client.post("/step?kind=week-1&seed=4", json=work).json()["finished"]

    derive = problem_at(Link("week-2", 4), syllabus)
    assert derive.mark({"delta1_1": "(a1_1 - d1)(1 + a1_1)(1 - a1_1)/2"}).full
    assert derive.mark({"delta1_1": "(a1_1 - d1)(1 + a1_1)(1 - a1_1)"})["delta1_1"].mistakes


def test_the_topics_are_on_the_first_page_in_its_language():
    client = TestClient(practice_app())
    home = client.get("/?language=el").text
    assert {*topics(), "backprop"} <= set(re.findall(r'name="kind" value="([^"]+)"', home))
    for page in home, client.get("/new?kind=computational-graph&language=el").text:
        assert "Γράφος υπολογισμού" in page and "shared input" not in page


def test_a_problem_is_the_same_in_every_language(syllabus):
    greek, russian = (problem_at(Link("week-1", 9, language=l), syllabus) for l in ("el", "ru"))
    assert (greek.language, russian.language) == ("el", "ru") and greek.solve() == russian.solve()
