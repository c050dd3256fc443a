"""The source notebook of an assignment, from which nbgrader strips the release."""

import ast
import re
from collections.abc import Iterator
from itertools import islice

from backprop_kit.grader.code.assignment import CodeAssignment
from backprop_kit.grader.code.starter import STUB
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.files.notebooks import CellJson, new_cell, notebook_text
from backprop_kit.grader.hooks.nbgrader.release_file import prefix_of
from backprop_kit.grader.text.markdown import markdown
from backprop_kit.grader.text.translation import Inline, say
from backprop_kit.grader.trace.answers import write_answers

MARKED = "kit-check-"  # how the ids of the test cells that the kit marks begin
SHEET = "kit-sheet-"
SAMPLES, MOST_SAMPLES = 20, 300  # variants whose answers' names the notebook lists
BEGIN, END = "    ### BEGIN SOLUTION", "    ### END SOLUTION"


def cell_id(problem: int, function: str = "") -> str:
    """nbgrader allows only ASCII in an id."""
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
    opening = [f"# {assignment.title}", assignment.instructions.strip(), policy, text(advice)]
    cells = [cell("markdown", "\n\n".join(filter(None, opening))), cell("code", setup)]
    for index in range(len(assignment.hand)):
        cells += _by_hand(assignment, index)
    for number, problem in enumerate(assignment.code, len(assignment.hand) + 1):
        with problem.program.opened() as code:
            title = _heading(assignment, number, problem.title)
            handout = markdown(title, code.handout(), assignment.locale)
            # The handout's title becomes a heading of the second level, or goes if it is empty.
            cells.append(cell("markdown", "#" + handout if title else handout.partition("\n")[2]))
            cells += _in_code(code, number, problem.points)
    return notebook_text(cells)


def _heading(assignment: Assignment, number: int, title: Inline) -> Inline:
    return say("Problem {n}. {title}", n=number, title=title) if len(assignment.points) > 1 else ""


def _by_hand(assignment: Assignment, index: int) -> Iterator[CellJson]:
    """The answers stand in a string, where `0,68` and `a(1-a)` are not taken for Python."""
    text, number, prefix = assignment.locale.text, index + 1, prefix_of(assignment, index)
    samples = _samples(assignment, index)
    keys = [{prefix + name: value for name, value in s.solve().items()} for s in samples]
    answers = {name: value for key in keys for name, value in key.items()}
    if title := _heading(assignment, number, samples[0].heading):
        yield cell("markdown", f"## {text(title)}")
    yield cell("code", f"kit.sheet({number})", f"{SHEET}p{number}", locked=True)
    advice = [say("Write each answer after its name, between the quotation marks.")]
    if any(key.keys() != answers.keys() for key in keys):
        advice.append(say("Answer only the names on your own sheet, and add any that is missing."))
    lines = [
        *(f"# {text(line)}" for line in advice),
        f'answers = r"""\n{write_answers(dict.fromkeys(answers, ""))}"""\n\n',
        # nbgrader replaces the solution with a stub that raises, so it goes inside a function.
        f"def working():\n    # {text(say('Room for your own calculations. It is not marked.'))}",
        f"{BEGIN}\n    pass\n\n\n# Answers to another variant, so that this notebook validates.",
        f'answers = r"""\n{write_answers(answers)}"""\n{END.strip()}',
    ]
    yield cell("code", "\n".join(lines), f"kit-answers-p{number}", solution=True)
    yield _test(f"kit.check({number})", cell_id(number), assignment.hand[index].points)


def _samples(assignment: Assignment, index: int) -> list[Exercise]:
    """Variants that between them have every answer's name. Most kinds always ask the same."""
    drawn = (assignment.draw(index, "sample", str(n)) for n in range(MOST_SAMPLES))
    few = list(islice(drawn, SAMPLES))
    return few if len({sample.ask for sample in few}) == 1 else [*few, *drawn]


def _in_code(code: CodeAssignment, number: int, points: float) -> Iterator[CellJson]:
    """The solution's private helpers go into its first function, where nbgrader strips them."""
    nodes, lines = ast.parse(code.solution).body, code.solution.split("\n")
    given = {ast.dump(node) for node in ast.parse(code.starter()).body}
    graded = {n.name: n for n in nodes if isinstance(n, ast.FunctionDef) and n.name in code.points}
    private = [ast.unparse(n) for n in nodes if ast.dump(n) not in given and not _is(n, graded)]
    shares = {name: points * own / sum(code.points.values()) for name, own in code.points.items()}
    for name, starter in code.starter_cells():
        if not name:
            yield cell("code", starter)
            continue
        body = graded[name].body[1:] if ast.get_docstring(graded[name]) else graded[name].body
        if body[0].col_offset == 4:
            solution = "\n".join(lines[body[0].lineno - 1 : body[-1].end_lineno])
        else:  # indent it by four, as the starter's docstring is
            solution = ast.unparse(graded[name]).partition(":\n")[2]
        region = "\n".join([BEGIN, "\n\n\n".join([solution, *private]), END])
        answer_id = cell_id(number, name).replace(MARKED, "kit-code-")
        yield cell("code", starter.replace(STUB, region), answer_id, solution=True)
        yield _test(f'kit.check({number}, "{name}")', cell_id(number, name), shares[name])
        private = []


def _is(node: ast.stmt, graded: dict[str, ast.FunctionDef]) -> bool:
    return isinstance(node, ast.FunctionDef) and node.name in graded


def _test(source: str, grade_id: str, points: float) -> CellJson:
    return cell("code", source, grade_id, grade=True, locked=True, points=round(points, 8))
