"""Each export, read back and answered."""

import re
from pathlib import Path
from string import punctuation

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from quiz_readers import read_canvas, read_moodle
from simulated_student import HABITS, SLIPS, Student

from backprop_kit.grader.course.assignment import load_assignment
from backprop_kit.grader.hooks.quiz.canvas import export_canvas
from backprop_kit.grader.hooks.quiz.moodle import export_moodle
from backprop_kit.grader.hooks.quiz.pools import draw_quiz

KINDS = ["backprop", "recall", "perceptron", "adaline", "gradient-descent", "error-criteria"]
KINDS += ["find-the-mistake", "concept", "threshold-design"]
SLIDES = {"kind": "backprop", "rate": 1, "x": [0.35, 0.9], "d": [0.5]}
SLIDES["layers"] = [
    {"activation": "sigmoid", "weights": weights}
    for weights in ([[0.1, 0.8], [0.4, 0.6]], [[0.3, 0.9]])
]
PLAIN_TAGS = {"div", "p", "h4", "ul", "li", "strong", "span", "img"}
PLAIN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}
LETTERS = {"u": "u", "a": "a", "y": "a", "e": "e", "δ": "delta", "w": "w"}


def assignment(folder, *problems, **top):
    (path := folder / "set.toml").write_text(tomli_w.dumps(top | {"problems": problems}), "utf-8")
    return load_assignment(path)


def of_kind(folder, kind, level, language):
    options = {"form": "separable"} if kind == "threshold-design" else {}
    return assignment(folder, {"kind": kind, "level": level, "options": options}, language=language)


def by_code(quiz, count):
    return {v.code: v for pool in draw_quiz(quiz, "", count, "s").pools for v in pool.variants}


def only_pool(path):
    (clozes,) = read_moodle(path).values()
    return clozes


def name_of(latex):
    """An answer's name, from its symbol as a 2-2-1 sheet prints it."""
    letter, below, new, layer = re.fullmatch(
        r"\{(.)\}_\{(\d+)\}(\^\{\+\})?(?:\((\d)\))?", latex
    ).groups()
    start = ("next_" if new and letter != "w" else "") + LETTERS[letter]
    return start + below if letter == "e" else f"{start}{layer or 2}_{'_'.join(below)}"


def problem_on(page, ask=()):
    """The problem, as a student would copy it from the question's text alone."""

    def given(letter):
        numbers = re.search(rf"\\\(\{{{letter}\}} = \(?([-\d., ]+)", page.text)[1]
        return list(map(float, numbers.split(",")))

    weights = [[[float(w.replace("−", "-")) for w in row[1:]] for row in t] for t in page.tables]
    return {
        "x": given("x"),
        "d": given("d"),
        "rate": given("β")[0],
        "digits": int(re.search(r"Give (\d+) decimals", page.text)[1]),
        "layers": [{"activation": "sigmoid", "weights": rows} for rows in weights],
        "convention": {"bias": "added", "delta": "descent", "loss": "half-sse"}
        | {"order": "simultaneous", "train_bias": True},
        "ask": ask,
    }


def named_gaps(cloze):
    labels = re.findall(r"\\\((\S+)\\\) = \{#\d+\}", cloze.page.text)
    return dict(zip(map(name_of, labels), cloze.gaps, strict=True))


def test_moodle_passes_honest_students_and_stops_each_slip_where_it_is_made(tmp_path):
    export_moodle(load_assignment("hand-backprop"), tmp_path / "q.xml", 40, "s")
    clozes, named, made = only_pool(tmp_path / "q.xml"), 0, 0
    assert len({cloze.page.text for cloze in clozes}) == 40
    for cloze in clozes:
        gaps = named_gaps(cloze)
        file = problem_on(cloze.page, gaps)
        for habit in HABITS:
            assert all(gaps[n].respond(v)[0] for n, v in Student(file, habit).trace().items())
        right = Student(file).trace()
        for slip in SLIPS:
            wrong = Student(file, slip=slip).trace()
            for name in [n for n in right if abs(float(right[n]) - float(wrong[n])) > 1e-9][:1]:
                score, feedback = gaps[name].respond(wrong[name])
                assert score == 0, (cloze.name, slip, name)
                made, named = made + 1, named + ("not the right value" not in feedback)
    assert made > 600 and named > 0.95 * made


def test_a_canvas_item_can_be_answered_from_its_own_text(tmp_path):
    export_canvas(load_assignment("hand-backprop"), tmp_path / "q.zip", 8, "s")
    groups = read_canvas(tmp_path / "q.zip")
    items = [item for group in groups for item in group.items]
    assert len(items) == len({item.page.images[0] for item in items}) == 40
    every = list(load_assignment("hand-backprop").variant("", "").ask)
    for item in items:
        name = name_of(re.search(r"Give only \\\((\S+)\\\)", item.page.text)[1])
        file = problem_on(item.page, every)
        assert all(item.scores(Student(file, habit).trace()[name]) for habit in HABITS)
        right = Student(file).trace()
        assert not item.scores(float(right[name]) + 0.002)
        filled = re.findall(r"\\\((\S+)\\\) = \\\((\S+)\\\)", item.page.text)
        assert {name_of(label) for label, _ in filled} == set(every[: every.index(name)])
        for slip in SLIPS:
            wrong = Student(file, slip=slip).trace()
            changed = [n for n in right if abs(float(right[n]) - float(wrong[n])) > 1e-9]
            assert changed[:1] != [name] or not item.scores(wrong[name])


@pytest.mark.parametrize(("level", "language"), [("easy", "en"), ("normal", "el"), ("hard", "ru")])
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_scores_in_moodle(tmp_path, kind, level, language):
    quiz = of_kind(tmp_path, kind, level, language)
    export_moodle(quiz, tmp_path / "q.xml", 3, "s")
    variants = by_code(quiz, 3)
    for cloze in only_pool(tmp_path / "q.xml"):
        exercise = variants[cloze.name.split()[-1]]
        assert cloze.page.tags <= PLAIN_TAGS and cloze.solution.text.strip()
        assert not re.search("%0%|~", cloze.page.text)  # no gap has spilt
        assert len({gap.width for gap in cloze.gaps if gap.form == "NUMERICAL"}) <= 1
        for question, gap in zip(exercise.questions, cloze.gaps, strict=True):
            words = {key: exercise.locale.text(text) for key, text in question.choices}
            right = exercise.solve()[question.name]
            assert gap.respond(words.get(right, right))[0] == 1
            for mistake, wrong in exercise.wrong_answers(question.name):
                score, feedback = gap.respond(words.get(wrong, wrong))
                assert score == 0 and feedback
                assert question.choices or exercise.locale.text(mistake.hint) in feedback


@pytest.mark.parametrize(("level", "language"), [("easy", "ru"), ("hard", "en")])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "concept"])
def test_every_kind_scores_in_canvas(tmp_path, kind, level, language):
    quiz = of_kind(tmp_path, kind, level, language)
    export_canvas(quiz, tmp_path / "q.zip", 2, "s")
    groups, variants = read_canvas(tmp_path / "q.zip"), by_code(quiz, 10)
    assert sum(group.picks * group.points for group in groups) == pytest.approx(10)
    for item in (item for group in groups for item in group.items):
        *_, code, name = item.title.split()
        exercise = variants.pop(code)  # so no variant serves twice
        right = exercise.solve()[name]
        assert item.page.tags <= PLAIN_TAGS and item.solution.text.strip()
        if item.options:
            keys = [key for q in exercise.questions if q.name == name for key, _ in q.choices]
            assert [scores for scores, _ in item.options.values()] == [k == right for k in keys]
        else:
            assert len(item.ranges) == 1 and item.scores(right)
            assert not any(item.scores(wrong.text) for wrong in exercise.wrong_answers(name))


def test_moodle_gives_each_skill_its_weight(tmp_path):
    weights = {"recall": 1, "output-delta": 1, "hidden-delta": 6}
    options = {"ask": list(weights), "weights": weights}
    export_moodle(assignment(tmp_path, {"kind": "backprop", "options": options}), tmp_path / "q", 1)
    gaps = named_gaps(only_pool(tmp_path / "q")[0])
    whole = sum(gap.weight for gap in gaps.values())
    assert gaps["delta1_1"].weight / whole == pytest.approx(6 / 8 / 2, rel=0.01)
    assert sum(gap.weight for name, gap in gaps.items() if name[0] in "ua") / whole <= 1.01 / 8


def test_copying_a_perceptrons_weights_down_earns_little_in_moodle(tmp_path):
    quiz = assignment(tmp_path, {"kind": "perceptron"})
    export_moodle(quiz, tmp_path / "q.xml", 5, "s")
    variants = by_code(quiz, 5)
    for cloze in only_pool(tmp_path / "q.xml"):
        exercise = variants[cloze.name.split()[-1]]
        (layer,) = exercise.layers
        first = dict(zip("120", [*layer.weights[0], *layer.bias], strict=True))
        gaps = zip(exercise.questions, cloze.gaps, strict=True)
        copied = [(gap, str(first[q.name[-1]])) for q, gap in gaps if "_w" in q.name]
        earned = sum(gap.weight * gap.respond(typed)[0] for gap, typed in copied)
        assert earned < 0.1 * sum(gap.weight for gap in cloze.gaps) < 10_000


def test_canvas_never_asks_a_concept_question_twice(tmp_path):
    export_canvas(assignment(tmp_path, {"kind": "concept", "points": 8}), tmp_path / "q.zip")
    (group,) = read_canvas(tmp_path / "q.zip")
    assert (group.picks, group.points) == (4, 2)
    assert len({item.page.text for item in group.items}) == len(group.items) > 4
    for item in group.items:
        assert sum(right for right, _ in item.options.values()) == 1
        assert all(why for right, why in item.options.values() if not right)


def test_the_slides_get_enough_decimals_to_show_their_mistake(kit):
    Path("slides.toml").write_text(tomli_w.dumps(SLIDES | {"digits": 3}))
    assert "decimals are asked for" in kit("export", "slides.toml", "--to=moodle", "--out=.").output
    (cloze,) = only_pool("slides-moodle.xml")
    assert "costs only" not in cloze.page.text
    gap = named_gaps(cloze)["delta1_1"]
    assert gap.respond("-2.65449e-3")[0] == 1
    score, feedback = gap.respond("-2.40962e-3")
    assert score == 0 and "already changed" in feedback


def test_a_single_exercise_shows_no_working_in_canvas_and_small_values_survive(kit):
    Path("slides.toml").write_text(tomli_w.dumps(SLIDES | {"ask": ["u1_1", "delta1_1"]}))
    assert kit("export", "slides.toml", "--to=canvas", "--out=q.zip").exit_code == 0
    first, second = (group.items[0] for group in read_canvas("q.zip"))
    assert first.scores("0.755") and "0.755" not in second.page.text
    assert second.scores("-2.65449e-3") and not second.scores("-2.40962e-3")
    Path("slides.toml").write_text(tomli_w.dumps(SLIDES | {"ask": ["grad1_1_1"], "digits": 7}))
    kit("export", "slides.toml", "--to=canvas", "--out=small.zip")
    (item,) = read_canvas("small.zip")[0].items
    assert item.scores("0.0009291") and not item.scores("0.0009")


@pytest.mark.parametrize("to", ["moodle", "canvas"])
def test_what_cannot_be_asked_is_named(kit, tmp_path, to):
    unfit = [{"kind": "derive"}, {"kind": "threshold-design", "options": {"form": "boolean"}}]
    unfit.append({"code": "code-backprop", "points": 10})
    assignment(tmp_path, *unfit)
    refused = kit("export", "set.toml", "--to", to, "--out", "q")
    assert refused.exit_code == 2 and not Path("q").exists()
    assignment(tmp_path, {"kind": "recall"}, *unfit)
    done = kit("export", "set.toml", "--to", to, "--out", "q", "--count", 1)
    assert done.exit_code == 0 and "10 of the assignment's 40 points" in done.output
    for name in ("(derive)", "(threshold-design)", "(code-backprop)"):
        assert name in refused.output and name in done.output


@pytest.mark.parametrize("to", ["moodle", "canvas"])
def test_only_a_seed_repeats_a_pool_and_no_file_is_overwritten(kit, to):
    def export(out, *seed):
        return kit(
            "export", "hand-backprop", "--to", to, "--out", out, "--count=1", *seed
        ).exit_code

    assert export("a", "--seed=x") == export("b", "--seed=x") == export("c") == 0
    kept = Path("c").read_bytes()
    assert Path("a").read_bytes() == Path("b").read_bytes() != kept
    assert export("c") == 2 and Path("c").read_bytes() == kept


SYNTAX = ["{1:NUMERICAL:=1}", "{#1}", "}", "~=x", "#", "\\", "\\}", "&", "&amp;", "&#125;", "%100%"]
SYNTAX += ["=", "<script>", "]]>", '"', r"\(x\)", "$$", "Ωμέγα", "Жук", "/", "\x01"]
TYPED = st.lists(st.sampled_from(SYNTAX), min_size=1, max_size=4).map("".join)


@settings(max_examples=40)
@given(TYPED.filter(lambda text: text.strip("\x01")))
def test_an_instructors_text_stays_text(tmp_path_factory, text):
    folder, shown = tmp_path_factory.mktemp("text"), text.replace("\x01", " ")
    escaped = "".join(f"&#{ord(c)};" if c in punctuation else c for c in text)  # as Markdown
    options = [{"text": escaped, "why": escaped}, {"text": f"{escaped}!", "right": True}]
    own = {"questions": [{"text": escaped, "options": options}]}
    quiz = assignment(folder, {"kind": "concept", "title": text, "options": own}, title=text)
    export_moodle(quiz, folder / "q.xml", 1)
    export_canvas(quiz, folder / "q.zip", 1)
    (cloze,), (item,) = only_pool(folder / "q.xml"), read_canvas(folder / "q.zip")[0].items
    (gap,) = cloze.gaps
    assert (gap.respond(shown), gap.respond(f"{shown}!")[0]) == ((0, shown), 1)
    assert item.options == {shown: (False, shown), f"{shown}!": (True, "")}
    for page in (cloze.page, cloze.solution, item.page, item.solution):
        assert shown in page.text and page.tags <= PLAIN_TAGS
        assert not any(r"\(" in run or "$$" in run for run in page.runs)


def test_an_exact_step_may_be_rounded_where_the_sheet_asks_for_decimals(kit):
    layer = {"activation": "step", "weights": [[0.123, 0.456]], "bias": [0.1]}
    file = {"kind": "perceptron", "rate": 0.5, "x": [[0.7, 0.9]], "d": [[0]], "layers": [layer]}
    Path("p.toml").write_text(tomli_w.dumps(file | {"digits": 2, "ask": ["t1_u1_1"]}))
    assert kit("export", "p.toml", "--to=moodle", "--out=q.xml").exit_code == 0
    (gap,) = only_pool("q.xml")[0].gaps
    assert [gap.respond(typed)[0] for typed in ("0.5965", "0.60", "0.59", "0.4965")] == [1, 1, 1, 0]
