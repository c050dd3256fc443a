"""The problems of an assignment, and reading each from its table in the file."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from backprop_kit.grader.code.assignment import load_code_assignment
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.portable_code import PortableCode
from backprop_kit.grader.exercises import catalogue
from backprop_kit.grader.exercises.exercise import Exercise, Level
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.files.own_words import images_of
from backprop_kit.grader.files.records import choose, lower_keys, read_toml
from backprop_kit.grader.text.translation import Locale

FILE_NAME = "assignment.toml"
USUAL_POINTS = 10
_WRITTEN_OUT = ("custom", "open")  # kinds whose question the instructor writes


class ProblemTable(Struct, frozen=True):
    """A problem as the file gives it, with one of `kind`, `exercise` and `code`."""

    kind: str = ""
    exercise: str = ""
    code: str = ""
    title: str = ""
    points: Annotated[float, Meta(gt=0)] | None = None
    level: Level | None = None
    options: dict[str, Any] = {}


class HandProblem(Struct, frozen=True):
    kind: str
    points: float
    title: str = ""
    options: dict[str, Any] = {}
    fixed: dict[str, Any] | None = None  # an exercise file's table, the same for everybody
    # The kind's weights when the key was first written, so that a late joiner gets the same.
    usual_weights: dict[str, float] = {}
    keep_last: bool = False  # likewise: whether "None of the above" was left out of the shuffle
    pool: int = 0  # how many variants the class shares, if they must be drawn before it is known
    images: dict[str, str] = {}  # which the key holds here alone, and not in each variant

    @property
    def weights(self) -> dict[str, float] | None:
        """What each skill of a drawn problem is worth; None if each answer counts once."""
        if "weights" not in self.options:
            return self.usual_weights or None
        stated = catalogue.parse_options(self.kind, self.options).weights
        return catalogue.kind_called(self.kind).weights_with(stated, self.usual_weights)


class CodeProblem(Struct, frozen=True):
    program: PortableCode
    points: float
    title: str


def built_in() -> dict[str, Path]:
    folder = Path(str(files("backprop_kit.assignments")))
    return {path.parent.name: path for path in sorted(folder.glob(f"*/{FILE_NAME}"))}


def topics() -> dict[str, Path]:
    """The built-in assignments that are one question, written as an instructor's own would be."""
    found = built_in().items()
    return {name: path for name, path in found if _kind_of(read_toml(path)) == "custom"}


def locate(name: str, beside: Path) -> Path:
    for path in (beside / name, beside / name / FILE_NAME):
        if path.is_file():
            return path
    try:
        return built_in()[choose(name, built_in(), "assignment")]
    except ValueError as error:
        raise KitError(f"{error}, or give the path of an assignment file") from None


def with_own_keys_as_options(problem: Any) -> Any:
    """A question's own keys may stand in its problem, beside `points` and `title`."""
    table = lower_keys(problem) if isinstance(problem, dict) else {}
    options = table.get("options", {})
    if _kind_of(table) not in _WRITTEN_OUT or not isinstance(options, dict):
        return problem
    own = {key: table.pop(key) for key in list(table) if key not in ProblemTable.__struct_fields__}
    return table | {"options": own | options}


def _kind_of(table: dict[str, Any]) -> str:
    return str(table.get("kind")).strip().lower()


def read_problem(
    written: ProblemTable, beside: Path, locale: Locale, where: str, handouts: bool
) -> HandProblem | CodeProblem:
    if sum(map(bool, (written.kind, written.exercise, written.code))) != 1:
        raise KitError(f'{where}: give one of kind, exercise and code, as in kind = "backprop"')
    file, table = beside / written.exercise, {"kind": written.kind}
    if written.exercise:
        file = file if file.exists() else built_in().get(written.exercise, file)
        table = read_toml(file)
    folder, source = (file.parent, str(file)) if written.exercise else (beside, where)
    if _kind_of(table) == "custom":
        return _own_question(table, written, folder, locale, source)
    if not written.kind and (written.level or written.options):
        raise KitError(f"{where}: level and options go only with kind; remove them")
    if written.code:
        code = load_code_assignment(locate(written.code, beside))
        points = written.points or sum(code.points.values())
        title = written.title or locale.text(code.heading())
        return CodeProblem(PortableCode.of(code, handouts), points, title)
    if written.exercise or _kind_of(table) == "open":
        exercise = catalogue.parse_exercise(written.options | table, source)
        if isinstance(exercise, Paper):
            raise KitError(f"{where}: {written.exercise} is a whole paper; give one exercise file")
        return _fixed(exercise, written, folder, source)
    return _drawn(written, beside, where)


def _drawn(written: ProblemTable, beside: Path, where: str) -> HandProblem:
    options = lower_keys(written.options)
    if options.keys() & {"language", "notation"}:
        raise KitError(
            f"{where}: set language and notation at the top of the file, for all problems"
        )
    options |= {"level": written.level} if written.level else {}
    catalogue.parse_options(written.kind, options, where)
    kind = catalogue.kind_called(written.kind)
    return HandProblem(
        kind.kind,
        written.points or USUAL_POINTS,
        written.title,
        options,
        usual_weights=dict(kind.usual_weights),
        keep_last=True,
        images=images_of(options, beside, where),
    )


def _fixed(exercise: Exercise, written: ProblemTable, beside: Path, where: str) -> HandProblem:
    table = catalogue.to_table(replace(exercise, images={}))
    points = written.points or exercise.points or USUAL_POINTS
    images = images_of(table, beside, where, known=exercise.images)
    return HandProblem(exercise.kind, points, written.title, fixed=table, images=images)


def _own_question(
    table: dict[str, Any], written: ProblemTable, beside: Path, locale: Locale, where: str
) -> HandProblem:
    """The key holds the whole question, so that its file may move."""
    from backprop_kit.grader.exercises.custom.givens import varies

    question = table | lower_keys(written.options)
    sample = catalogue.draw("custom", 0, {"question": question, "language": locale.language}, where)
    if not varies(question):
        return _fixed(sample, written, beside, where)
    points, title = written.points or sample.points or USUAL_POINTS, written.title or sample.title
    images = images_of(question, beside, where)
    return HandProblem(sample.kind, points, title, {"question": question}, images=images)
