"""Read a code assignment back from the files that its students were given."""

import ast
from pathlib import Path

from backprop_kit.grader.code.assignment import SETTINGS
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment
from backprop_kit.grader.course.portable_code import PortableCode, tests_file
from backprop_kit.grader.course.problems import CodeProblem, built_in
from backprop_kit.grader.files.decoding import read_text
from backprop_kit.grader.text.translation import Language, Locale

_CALL = "one_for_each_function("


def handed_out(target: str | Path, beside: Path, language: Language | None) -> Assignment | None:
    """`target` is any file of a handout, its folder, or its name. None if it is something else."""
    path = Path(target)
    if (path / SETTINGS).is_file() or path.suffix.lower() == ".toml" or str(target) in built_in():
        return None
    if path.is_dir():
        candidates = sorted(path.glob("test_*.py"))
    elif path.is_file():
        candidates = [path.with_name(tests_file(path.stem)), path]
    else:
        candidates = [folder / tests_file(path.name) for folder in (path.parent, beside)]
    found = [file for file in candidates if file.is_file() and _CALL in read_text(file)]
    if not found and path.is_file():
        raise KitError(
            f"{path}: to check against a handout, its {tests_file(path.stem)} must be beside it. "
            "Give the assignment first, and then your own file"
        )
    problems = [_read(file, language) for file in (found if path.is_dir() else found[:1])]
    if not problems:
        return None
    (first, spoken), code = problems[0], [problem for problem, _ in problems]
    return Assignment(first.program.name, first.title, spoken, "slides", [], code)


def _read(file: Path, language: Language | None) -> tuple[CodeProblem, Language]:
    """The file's plain values. It is not run."""
    try:
        values = {
            ast.unparse(node.targets[0]): node.value
            for node in ast.parse(read_text(file)).body
            if isinstance(node, ast.Assign)
        }
        call = values["test_work"]
        if not isinstance(call, ast.Call):
            raise ValueError
        given = {
            k.arg: ast.literal_eval(values.get(ast.unparse(k.value), k.value))
            for k in call.keywords
        }
        program = PortableCode(ast.literal_eval(call.args[0]), given.get("examples", {}))
        spoken: Language = language or given["language"]
    except (SyntaxError, ValueError, LookupError):
        raise KitError(f"{file}: this is not as it was handed out; fetch it again") from None
    with program.opened() as code:
        points = given.get("points") or sum(code.points.values())
        return CodeProblem(program, points, Locale(spoken).text(code.heading())), spoken
