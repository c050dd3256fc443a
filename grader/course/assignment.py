"""An assignment: a list of problems, by hand and in code, and each student's variant of it."""

import hmac
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, to_builtins
from msgspec.structs import replace

from backprop_kit.grader.code.assignment import is_code_assignment
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.deadline import Deadline, LateTable, read_deadline
from backprop_kit.grader.course.problems import (
    FILE_NAME,
    CodeProblem,
    HandProblem,
    ProblemTable,
    locate,
    read_problem,
    with_own_keys_as_options,
)
from backprop_kit.grader.exercises import catalogue
from backprop_kit.grader.exercises.custom.question import in_language
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import MAX_PROBLEMS, Paper, parts_of
from backprop_kit.grader.files.own_words import images_of
from backprop_kit.grader.files.records import choose, read_toml, to_record
from backprop_kit.grader.text.notation import PRESETS, Notation, Preset
from backprop_kit.grader.text.translation import LANGUAGES, Inline, Language, Locale, say

BUILT_IN_TITLES = (
    say("One step of backpropagation"),
    say("The perceptron and ADALINE"),
    say("Neural networks: exam"),
)


class AssignmentFile(Struct, frozen=True):
    problems: Annotated[list[ProblemTable], Meta(min_length=1, max_length=MAX_PROBLEMS)]
    title: str = ""
    language: Language = "en"
    notation: Preset | Notation = "slides"
    instructions: str = ""
    due: Any = None  # TOML's own date or time, or the same in quotes
    late: LateTable | None = None
    extensions: dict[str, Any] = {}


class Assignment(Struct, frozen=True):
    """Needs no file but the kit's own, so it can be kept in a key or sent to another machine."""

    name: str
    title: str
    language: Language
    notation: Preset | Notation
    hand: list[HandProblem]
    code: list[CodeProblem]
    instructions: str = ""  # Markdown, for the top of each sheet
    deadline: Deadline = Deadline()
    images: dict[str, str] = {}  # of the instructions

    @property
    def locale(self) -> Locale:
        return Locale(self.language, self.notation)

    @property
    def points(self) -> dict[str, float]:
        """Each problem's worth: p1, p2 and so on, those by hand first."""
        problems: list[HandProblem | CodeProblem] = [*self.hand, *self.code]
        return {f"p{n}": problem.points for n, problem in enumerate(problems, 1)}

    @property
    def total(self) -> float:
        return sum(self.points.values())

    @property
    def varies(self) -> bool:
        return any(problem.fixed is None for problem in self.hand)

    def variant(self, secret: str, student: str) -> Exercise | None:
        """A student's problems by hand, or None if all is code."""
        return self.paper([self.draw(n, secret, student) for n in range(len(self.hand))])

    def draw(self, index: int, secret: str, student: str, attempt: int = 0) -> Exercise:
        """One of `hand`, for one student. Without the secret, nobody can draw it again."""
        if self.hand[index].pool:
            student = str(self.place_in_pool(index, secret, student))
        return self.from_seed(index, derived(secret, f"variant {index} {attempt} {student}"))

    def place_in_pool(self, index: int, secret: str, student: str) -> int:
        return int(derived(secret, f"pool {index} {student}"), 16) % self.hand[index].pool

    def from_seed(self, index: int, seed: str) -> Exercise:
        problem = self.hand[index]
        locale = {"language": self.language, "notation": to_builtins(self.notation)}
        try:
            if problem.fixed is None:
                own = {"keep_last": problem.keep_last} if "questions" in problem.options else {}
                exercise = catalogue.draw(problem.kind, seed, own | problem.options | locale)
                exercise = replace(exercise, weights=problem.weights)
            else:
                exercise = catalogue.parse_exercise(problem.fixed | locale, "exercise")
        except KitError as error:
            raise KitError(f"{self.name}: problem p{index + 1}: {error}") from None
        ask = exercise.ask or tuple(question.name for question in exercise.questions)
        title = problem.title or exercise.title
        return replace(exercise, points=problem.points, title=title, ask=ask, images=problem.images)

    def illustrated(self, variant: Exercise) -> Exercise:
        """A variant from the key, with the images that its text shows."""
        return _with_images(variant, [problem.images for problem in self.hand])

    def titles(self, variant: Exercise | None) -> list[Inline]:
        """What each problem is called."""
        hand = zip(self.hand, parts_of(variant).values(), strict=False)
        titles: list[Inline] = [problem.title or part.name for problem, part in hand]
        return (titles or [p.kind for p in self.hand]) + [p.title for p in self.code]

    def paper(self, parts: Sequence[Exercise]) -> Exercise | None:
        if len(parts) > 1:
            return Paper.of(parts, self.title)
        return replace(parts[0], title=self.title) if parts else None


def derived(secret: str, purpose: str) -> str:
    """A seed that tells nothing of the secret, or of any other seed."""
    return hmac.new(secret.encode(), purpose.encode(), "sha256").hexdigest()


def without_images(variant: Exercise) -> Exercise:
    return _with_images(variant, [{} for _ in parts_of(variant)])


def _with_images(variant: Exercise, images: Sequence[dict[str, str]]) -> Exercise:
    parts = list(parts_of(variant).values())
    if [part.images for part in parts] == images:
        return variant
    parts = [replace(part, images=own) for part, own in zip(parts, images, strict=False)]
    if isinstance(variant, Paper):
        return replace(variant, problems=tuple(map(catalogue.to_table, parts)))
    return parts[0]


def load_assignment(
    name_or_path: str | Path,
    language: str | None = None,
    notation: str | None = None,
    handouts: bool = True,
) -> Assignment:
    """A built-in assignment, a file or its folder. `language` and `notation` replace its own.

    Whoever only marks code can do without the images of its `handouts`.
    """
    path = locate(str(name_or_path), Path())
    name = path.resolve().parent.name if path.name == FILE_NAME else path.stem
    table = read_toml(path)
    if is_code := is_code_assignment(path):
        table = {"problems": [{"code": str(path.resolve())}]}
    elif "kind" in table:  # one exercise file, or one question
        shared = {key: table[key] for key in ("title", "language", "notation") if key in table}
        if isinstance(titles := shared.get("title"), dict):
            spoken: Any = str(language or table.get("language", "en")).lower()
            shared["title"] = in_language(titles, spoken)
        table = shared | {"problems": [{"exercise": path.name}]}
    elif isinstance(table.get("problems"), list):
        table["problems"] = list(map(with_own_keys_as_options, table["problems"]))
    written = to_record(table, AssignmentFile, str(path))
    try:
        locale = Locale(
            choose(language, LANGUAGES, "language") if language else written.language,
            choose(notation, PRESETS, "notation") if notation else written.notation,
        )
    except ValueError as error:
        raise KitError(str(error)) from None
    try:
        deadline = read_deadline(written.due, written.late, written.extensions)
    except ValueError as error:
        raise KitError(f"{path}: {error}") from None
    problems = [
        read_problem(problem, path.parent, locale, f"{path}: problems[{n}]", handouts)
        for n, problem in enumerate(written.problems, 1)
    ]
    hand = [problem for problem in problems if isinstance(problem, HandProblem)]
    code = [problem for problem in problems if isinstance(problem, CodeProblem)]
    title = code[0].title if is_code else written.title or name
    title = next((locale.text(own) for own in BUILT_IN_TITLES if own.template == title), title)
    images = images_of({"instructions": written.instructions}, path.parent, str(path))
    return Assignment(
        name,
        title,
        locale.language,
        locale.notation,
        hand,
        code,
        written.instructions,
        deadline,
        images,
    )
