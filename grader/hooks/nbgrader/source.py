"""The source notebook of an assignment, from which nbgrader strips the release."""

import ast
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse, islice

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.starter import INDENT, Starter, is_main_block
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.open import Open
from backprop_kit.grader.files.notebooks import CellJson, new_cell, notebook_text
from backprop_kit.grader.hooks.nbgrader.release_file import prefix_of
from backprop_kit.grader.text.markdown import for_a_notebook, markdown
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.trace.answers import write_answers
from backprop_kit.grader.trace.reading.open_answers import OPEN_NAME

MARKED = "kit-check-"  # how the ids of the test cells that the kit marks begin
SHEET = "kit-sheet-"
ANSWERS = "kit-answers-"
OPEN_ANSWER = "kit-open-"  # and the answer's name. Its points are the next cell's.
SAMPLES, MOST_SAMPLES = 20, 300  # variants whose answers' names the notebook lists
BEGIN, END = "    ### BEGIN SOLUTION", "    ### END SOLUTION"


def cell_id(problem: int, function: str = "") -> str:
    """nbgrader allows only ASCII letters, digits, `_` and `-` in an id."""
    function = function.replace(".", "-")
    name = re.sub(r"[^\x00-\x7f]", lambda found: f"{ord(found[0]):x}", function)
    return f"{MARKED}p{problem}-{name}" if name else f"{MARKED}p{problem}"


def cell(kind: str, source: str, grade_id: str = "", **role: object) -> CellJson:
    """`role` is nbgrader's own: grade, solution, locked, task and points."""
    usual = {"grade": False, "solution": False, "locked": False, "task": False}
    graded = {**usual, "schema_version": 3, "grade_id": grade_id, **role}
    return new_cell(kind, source, nbgrader=graded) if grade_id else new_cell(kind, source)


def source_notebook(assignment: Assignment) -> str:
    text = assignment.locale.text
    setup = "from backprop_kit.grader.hooks.release import Released\n\nkit = Released("
    own_id = say("your id in this course, if it is not your login")
    setup += f'student="")  # {text(own_id)}' if assignment.varies else ")"
    advice = say("Run the cells in order. A cell that calls kit.check tries the work above it.")
    policy = " ".join(map(text, assignment.deadline.sentences()))
    instructions = for_a_notebook(assignment.instructions, assignment.images)
    opening = [f"# {assignment.title}", instructions, policy, text(advice)]
    cells = [cell("markdown", "\n\n".join(filter(None, opening))), cell("code", setup)]
    for index in range(len(assignment.hand)):
        cells += _by_hand(assignment, index)
    for number, problem in enumerate(assignment.code, len(assignment.hand) + 1):
        with problem.program.opened() as code:
            title = _heading(assignment, number, problem.title)
            handout = markdown(title, problem.program.handout(code), assignment.locale)
            # The handout's title becomes a heading of the second level, or goes if it is empty.
            cells.append(cell("markdown", "#" + handout if title else handout.partition("\n")[2]))
            cells += _in_code(code, number, problem.points, assignment.locale)
    return notebook_text(cells)


def _heading(assignment: Assignment, number: int, title: Inline) -> Inline:
    return say("Problem {n}. {title}", n=number, title=title) if len(assignment.points) > 1 else ""


def _by_hand(assignment: Assignment, index: int) -> Iterator[CellJson]:
    text, number, prefix = assignment.locale.text, index + 1, prefix_of(assignment, index)
    samples = _samples(assignment, index)
    keys = [{prefix + name: value for name, value in s.solve().items()} for s in samples]
    if title := _heading(assignment, number, samples[0].heading):
        yield cell("markdown", f"## {text(title)}")
    yield cell("code", f"kit.sheet({number})", f"{SHEET}p{number}", locked=True)
    if isinstance(samples[0], Open):  # nbgrader puts its own stub in the place of the model answer
        model = for_a_notebook(samples[0].answer, {})
        id = f"{OPEN_ANSWER}{prefix}{OPEN_NAME}"
        yield cell("markdown", model, id, solution=True, grade=True, points=0)
    else:
        yield _answers_cell(keys, number, assignment.locale)
    yield _test(f"kit.check({number})", cell_id(number), assignment.hand[index].points)


def _answers_cell(keys: list[dict[str, str]], number: int, locale: Locale) -> CellJson:
    """The answers stand in a string, where `0,68` and `a(1-a)` are not taken for Python."""
    answers = {name: value for key in keys for name, value in key.items()}
    advice = [say("Write each answer after its name, between the quotation marks.")]
    if any(key.keys() != answers.keys() for key in keys):
        advice.append(say("Answer only the names on your own sheet, and add any that is missing."))
    lines = [
        *(f"# {locale.text(line)}" for line in advice),
        f'answers = r"""\n{write_answers(dict.fromkeys(answers, ""))}"""\n\n',
        # nbgrader replaces the solution with a stub that raises, so it goes inside a function.
        _room(locale),
        f"{BEGIN}\n    pass\n\n\n# Answers to another variant, so that this notebook validates.",
        f'answers = r"""\n{write_answers(answers)}"""\n{END.strip()}',
    ]
    return cell("code", "\n".join(lines), f"{ANSWERS}p{number}", solution=True)


def _samples(assignment: Assignment, index: int) -> list[Exercise]:
    """Variants that between them have every answer's name. Most kinds always ask the same."""
    drawn = (assignment.draw(index, "sample", str(n)) for n in range(MOST_SAMPLES))
    few = list(islice(drawn, SAMPLES))
    return few if len({sample.ask for sample in few}) == 1 else [*few, *drawn]


def _in_code(
    code: CodeAssignment, number: int, points: float, locale: Locale
) -> Iterator[CellJson]:
    code.check_starter()
    regions = _Regions(code)
    shares = {name: points * own / sum(code.points.values()) for name, own in code.points.items()}
    tests = {
        name: _test(f'kit.check({number}, "{name}")', cell_id(number, name), share)
        for name, share in shares.items()
    }
    if spare := regions.beside[""]:
        room = "\n\n\n".join([f"{_room(locale)}\n{BEGIN}\n    pass", *spare])
        yield cell("code", f"{room}\n{END}", f"kit-code-p{number}", solution=True)
    # Classes work together, so their tests wait until all are defined.
    at_once = not any("." in name for name in tests)
    for name, source in Starter(code.solution, code.functions, regions.fill).pieces:
        answer_id = cell_id(number, name).replace(MARKED, "kit-code-")
        yield cell("code", source, answer_id if BEGIN in source else "", solution=True)
        if at_once and name in tests:
            yield tests.pop(name)
    yield from tests.values()


class _Regions:
    """What nbgrader strips: each function's body, and after it what the starter withholds."""

    def __init__(self, code: CodeAssignment) -> None:
        self._lines = code.solution.split("\n")
        starter = Starter(code.solution, code.functions)
        self.beside: dict[str, list[str]] = defaultdict(list)  # under "", what no function can hold
        for owner, nodes in starter.withheld.items():
            own = [name for name in starter.stubs if name.rpartition(".")[0] == owner]
            for node in filterfalse(is_main_block, nodes):
                # A function may be called from anywhere, but a value may need what stands above it.
                above = [name for name in own if starter.stubs[name].lineno < node.lineno]
                host = above[-1:] if above and not isinstance(node, ast.FunctionDef) else own[:1]
                if host or not owner:
                    text = textwrap.indent(ast.unparse(node), INDENT if owner else "")
                    self.beside[host[0] if host else ""].append(text)

    def fill(self, name: str, node: ast.FunctionDef, indent: str) -> str:
        body = (node.body[1:] if ast.get_docstring(node) else node.body) or [ast.Pass()]
        if hasattr(body[0], "lineno") and self._margin(body[0]) == indent:
            solution = "\n".join(self._lines[body[0].lineno - 1 : body[-1].end_lineno])
        else:
            solution = textwrap.indent("\n".join(map(ast.unparse, body)), indent)
        hidden = "\n\n\n".join([solution, *self.beside[name]])
        return f"{indent}{BEGIN.strip()}\n{hidden}\n{indent}{END.strip()}"

    def _margin(self, node: ast.stmt) -> str:
        return self._lines[node.lineno - 1][: node.col_offset]


def _room(locale: Locale) -> str:
    remark = locale.text(say("Room for your own calculations. It is not marked."))
    return f"def working():\n    # {remark}"


def _test(source: str, grade_id: str, points: float) -> CellJson:
    return cell("code", source, grade_id, grade=True, locked=True, points=round(points, 8))
