import json
import lzma
import math
import re

import msgspec
import pytest
from classroom import put
from nbclient import NotebookClient
from nbformat import from_dict
from nbgrader_course import Course, grade_id, solved, text
from own_course import noise

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.course.assignment import derived
from backprop_kit.grader.course.key import read_key
from backprop_kit.grader.course.problems import built_in
from backprop_kit.grader.demo.students import program
from backprop_kit.grader.hooks.nbgrader.release_file import FILE_NAME, Release, witness
from backprop_kit.grader.hooks.nbgrader.source import cell
from backprop_kit.grader.hooks.nbgrader.variants import Variants

OWN = """title = "Own"
[[problems]]
kind = "backprop"
[[problems]]
kind = "concept"
[[problems.options.questions]]
text = "Which?"
options = [{text = "This", right = true, why = "HUSH-WHY"}, {text = "That", why = "HUSH-NOT"}]
[[problems]]
code = "cube"
points = 4
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "cube").mkdir()
    for name, content in {
        "own.toml": OWN,
        "cube/assignment.toml": 'kind = "code"\ntitle = "Cube"\nfunctions = [{name = "cube"}]',
        "cube/solution.py": "def _hush(x):\n    return x**3\ndef cube(x):\n    return _hush(x)",
        "cube/probes.py": "def probes(rng):\n    return {'cube': [(rng.random(3),), (77.125,)]}",
    }.items():
        (tmp_path / name).write_text(content)
    return Course(tmp_path / "course", tmp_path / "own.toml").release()


def test_a_release_holds_nothing_private_and_its_source_validates(own):
    key = read_key(own.root / "backprop-kit/own")
    released = "".join(path.read_text("utf-8") for path in own.path("release").parent.iterdir())
    for private in (key.secret, derived(key.secret, "probes"), "hush", "rng.random", "x**3"):
        assert private not in released.lower()
    assert "Which?" in released
    assert not re.search(r"p\d_\w+ = [^\\]", own.path("release").read_text("utf-8"))
    with key.assignment.code[0].program.public().opened() as public:
        assert len(public.run("probes.py")["probes"](None)["cube"]) == 1  # not the constant one
    assert "Success!" in own.nbgrader("validate", own.path("source"))


QUESTION = """kind = "custom"
text = "Take $x = {x}$. ![A net](net.png)"
formulas = false
givens = {x = {from = 0.5, to = 2, step = 0.001}}
steps = {q = "x + 0.7171", f = "q * sigmoid(x)"}
mistakes = [{id = "halved", step = "f", formula = "q / 2", hint = "HUSH"}]
"""


def test_a_release_holds_the_sheets_of_an_own_calculation_and_not_its_formulas(tmp_path):
    file = '[[problems]]\nkind = "recall"\n[[problems]]\nexercise = "q.toml"\npoints = 4\n'
    put({"own.toml": file, "q.toml": QUESTION, "net.png": noise(1)}, tmp_path)
    course = Course(tmp_path / "course", tmp_path / "own.toml").release()
    data = course.path("release").with_name(FILE_NAME).read_bytes()
    release = msgspec.json.decode(data, type=Release)
    everything = data + course.path("release").read_bytes()
    everything += lzma.decompress(release.pools[1].packed)
    assert b"7171" not in everything and b"HUSH" not in everything
    assert len(data) < 200_000
    assert witness(release.assignment, release.seed) == release.witness
    drawn = set()
    for student in ("ann", "Bob", "cy", "di"):
        html = release.sheet(1, student).html
        assert '<img src="data:image/png' in html
        drawn.add(x := float(re.search(r"<mn>(\d[.\d]*)</mn>", html)[1]))
        right = {"p2_q": x + 0.7171, "p2_f": (x + 0.7171) / (1 + math.exp(-x))}
        answers = {name: f"{value:.4f}" for name, value in right.items()}
        variant = Variants(course.root, "own").of(student)
        assert variant.mark(answers).score == pytest.approx(4)
    assert len(drawn) > 1
    put({"q.toml": QUESTION.replace("Take", "Let")}, tmp_path)
    Course(course.root, tmp_path / "own.toml")
    again = msgspec.json.decode(
        course.path("source").with_name(FILE_NAME).read_bytes(), type=Release
    )
    assert again.sheet(1, "di").html == html.replace("Take", "Let")


def test_a_student_sees_their_own_numbers_in_a_real_kernel(own, monkeypatch):
    monkeypatch.setenv("JUPYTERHUB_USER", "ann")
    cube = "from powers import square\ndef cube(x):\n    return square(x)"
    notebook = own.filled({"cube": cube}, {"p1_u1_1": "0,08"})
    modules = {"powers.py": "def square(x):\n    return x * x", "acts.py": program(0)}
    put(modules, own.path("release").parent)
    one_call = "from backprop_kit.grader.hooks.notebook import check\ncheck('code-backprop')"
    flipped = solved(0, "sign-flipped", activation="from acts import activation")
    extra = ["import numpy as np", *flipped.values(), one_call]
    notebook["cells"] += [cell("code", s) | {"id": f"more-{n}"} for n, s in enumerate(extra)]
    folder = {"metadata": {"path": str(own.path("release").parent)}}
    ran = NotebookClient(from_dict(notebook), allow_errors=True, resources=folder).execute()
    shown = {grade_id(each): each.outputs[0] for each in ran.cells if each.get("outputs")}
    assert "for ann" in shown["kit-sheet-p1"].data["text/html"]
    assert "p1_a1_1" in shown["kit-check-p1"].evalue
    assert "p1_u1_1" not in shown["kit-check-p1"].evalue
    assert "Score: 0 of 4" in shown["kit-check-p3-cube"].data["text/plain"]
    assert "powers" not in shown["kit-check-p3-cube"].data["text/plain"]
    assert "Score: 9 of 12" in shown[None].data["text/plain"]
    assert 'data-mistake="sign-flipped"' in shown[None].data["text/html"]

    own.hand_in("ann", ran)
    assert own.autograde()["success"]
    marked = json.loads(own.path("autograded", "ann").read_text("utf-8"))["cells"]
    [feedback] = (c["outputs"][0]["data"] for c in marked if grade_id(c) == "kit-check-p1")

    def givens(data):
        return re.findall(r"<mn>(\d+\.\d+)</mn>", "".join(data["text/html"]))

    assert len(givens(feedback)) > 3
    assert givens(feedback) == givens(shown["kit-sheet-p1"].data)


@pytest.mark.parametrize("name", built_in())
def test_every_built_in_assignment_exports(name, tmp_path):
    course = Course(tmp_path, name)
    cells = json.loads(course.path("source").read_text("utf-8"))["cells"]
    points = sum(each["metadata"].get("nbgrader", {}).get("points", 0) for each in cells)
    assignment = read_key(tmp_path / "backprop-kit" / name).assignment
    assert points == pytest.approx(sum(assignment.points.values()))
    for each in cells:
        if each["cell_type"] == "code":
            compile(text(each), "cell", "exec")
    if assignment.code:
        stripped = re.sub(r"(?s)### BEGIN.*?### END", "", "\n".join(map(text, cells)))
        code = load_code_assignment(name)
        private = set(code.solution.splitlines()) - set(code.starter().splitlines())
        assert len(private) > 10
        assert not private & set(stripped.splitlines())


def test_joining_a_course_keeps_all_that_is_there(kit, tmp_path):
    old = (
        b"c = get_config()\r\nc.CourseDirectory.source_directory = 'master'\r\n"
        b"c.ClearSolutions.begin_solution_delimeter = 'SECRET FROM'"
    )
    config, source = tmp_path / "nbgrader_config.py", tmp_path / "master/code-backprop"
    config.write_bytes(old)
    words = "export", "code-backprop", "--to", "nbgrader", "--out", "."
    assert kit(*words).exit_code == 0
    assert config.read_bytes().startswith(old + b"\r\n")
    assert "### SECRET FROM" in (source / "code-backprop.ipynb").read_text("utf-8")
    (source / "code-backprop.ipynb").write_text("edited")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert kit(*words).exit_code == 0
    (tmp_path / "master/exam").mkdir()
    (tmp_path / "master/exam/mine.ipynb").symlink_to(config)
    assert "holds another assignment" in kit("export", "exam", *words[2:]).output
    assert before == {path: path.read_bytes() for path in before}
