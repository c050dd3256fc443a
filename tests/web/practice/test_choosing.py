from collections import Counter
from random import Random

from backprop_kit.grader.web.practice.choosing import ANY, Trouble, next_link, read_troubles
from backprop_kit.grader.web.practice.link import Link, problem_at
from backprop_kit.grader.web.practice.syllabus import SYLLABUS


def drawn(kind, troubles=(), mastered=(), level="normal"):
    wish = Link(kind, 0, level)
    return [next_link(Random(n), wish, read_troubles(troubles), mastered) for n in range(30)]


def test_a_troubled_skill_is_drawn_far_more_often_than_by_chance():
    def count(links):
        return sum("minima" in {q.topic for q in problem_at(link).questions} for link in links)

    assert count(drawn("concept", ["concept/minima"], level="easy")) >= 29
    assert count(drawn("concept", level="easy")) < 24


def test_the_next_problem_gives_a_chance_to_repeat_a_mistake():
    def count(links):
        problems = map(problem_at, links)
        return sum(
            "inner-slope-omitted" in {t.mistake.id for t in p.wrong_answers("slope")}
            for p in problems
        )

    assert count(drawn("derive", ["derive/activation/inner-slope-omitted"])) >= 29
    assert count(drawn("derive")) < 24


def test_any_kind_means_a_troubled_one_or_else_one_not_mastered():
    assert {link.kind for link in drawn(ANY, ["adaline/recall"])} == {"adaline"}
    skills = {f"{kind}/{topic}" for kind, c in SYLLABUS.chapters.items() for topic in c.skills}
    mastered = skills - {"recall/recall"}
    assert {link.kind for link in drawn(ANY, mastered=mastered)} == {"recall"}


def test_a_trouble_that_the_level_lacks_does_not_trap_the_student():
    kinds = Counter(link.kind for link in drawn(ANY, ["derive/hidden-delta"], level="easy"))
    assert len(kinds) > 4


def test_unknown_troubles_are_passed_over():
    texts = ["", "/", "x/y", "backprop", "backprop/x", "recall/recall/a/b"]
    assert read_troubles(texts) == [Trouble("recall", "recall", "a/b")]


def test_a_new_problem_has_a_link_that_reproduces_it(client):
    first = client.get("/new?kind=backprop&level=hard&language=el")
    assert first.url.params["level"] == "hard" and '<html lang="el">' in first.text
    problem_at.cache_clear()
    assert client.get(first.url).text == first.text
