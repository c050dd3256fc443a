"""Changing an assignment after it was issued. Anything may change but what students were asked."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from backprop_kit.grader.code.assignment import functions_in
from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.assignment import Assignment, without_images
from backprop_kit.grader.course.problems import CodeProblem, HandProblem
from backprop_kit.grader.exercises.catalogue import parse_exercise, to_table
from backprop_kit.grader.exercises.concept.kind import Concept
from backprop_kit.grader.exercises.custom.kind import Custom
from backprop_kit.grader.exercises.exercise import Exercise
from backprop_kit.grader.exercises.paper import parts_of

REDRAWS = 30  # when so many in a row are taken, the problem has run out of variants
# The keys of an exercise file that say how it is shown and marked, and not what it asks.
NOT_GIVENS = re.compile(
    r"(title|points|weights|issued_code|images|language|notation|(trace\.)?formulas)(\..*)?"
    r"|items\..*\.(why|right|mistake|topic|last)|answer|lines"
)
FIELD_NAMES = {
    "deadline": "due, late or extensions",
    "fixed": "the exercise file",
    "program": "the code assignment's files",
}


def successor(issued: Assignment, changed: Assignment) -> Assignment:
    """`changed` as the key will hold it: with the same name, usual weights, shuffle and pool."""
    if _kinds(changed) != _kinds(issued):
        raise _refusal(
            f"the problems by hand were issued as {_kinds(issued)} and are now {_kinds(changed)}"
        )
    for n, old in enumerate(issued.code):
        label = f"p{len(issued.hand) + n + 1} was issued as {old.program.name}"
        if n >= len(changed.code):
            raise _refusal(f"{label} and is that no longer")
        if names := _not_asked(old, changed.code[n]):
            raise _refusal(f"{label}, which did not ask for {', '.join(names)} in this form")
    hand = [
        replace(new, usual_weights=old.usual_weights, keep_last=old.keep_last, pool=old.pool)
        for old, new in zip(issued.hand, changed.hand, strict=True)
    ]
    # Through JSON, as the key's own went, so that the two can be compared.
    return json.decode(json.encode(replace(changed, name=issued.name, hand=hand)), type=Assignment)


def described(issued: Assignment, changed: Assignment) -> list[str]:
    """A line for each difference."""
    lines = list(_differences(issued, replace(changed, hand=issued.hand, code=issued.code)))
    before = [*issued.hand, *issued.code]
    for n, problem in enumerate([*changed.hand, *changed.code]):
        own = _differences(before[n], problem) if n < len(before) else ["added"]
        lines += [f"p{n + 1} {line}" for line in own]
    return lines


def revised(
    variant: Exercise, issued: Assignment, changed: Assignment, secret: str, student: str
) -> Exercise:
    """A student's variant under the changed assignment, still matching the sheet that they have."""
    parts = []
    for n, part in enumerate(parts_of(variant).values()):
        old, new = issued.hand[n], changed.hand[n]
        if issued.locale != changed.locale or _drawn_from(old) != _drawn_from(new):
            part = _drawn_again(part, n, old, changed, secret, student)
        elif old != new:
            title = new.title or (new.fixed or {}).get("title", "")
            weights = part.weights if new.fixed else new.weights
            part = replace(part, points=new.points, title=title, weights=weights)
        parts.append(replace(part, issued_code=""))
    paper = changed.paper([without_images(part) for part in parts])
    assert paper
    return paper if paper.code == variant.code else replace(paper, issued_code=variant.code)


def _refusal(cause: str) -> KitError:
    return KitError(
        f"{cause}, so the sheets that students have would no longer fit the key. Nothing was "
        "changed. Undo that and run this again; to void a problem, put a row such as *,p2,void in "
        "overrides.csv, with its own number. Only a new assignment goes into another --out: work "
        "on these sheets can be graded with this key alone."
    )


def _kinds(assignment: Assignment) -> str:
    return ", ".join(problem.kind for problem in assignment.hand) or "none"


def _not_asked(old: CodeProblem, new: CodeProblem) -> list[str]:
    """The functions that are new, or that would be called otherwise. All else may be mended."""
    if old.program == new.program:
        return []
    before, after = _parameters(old), _parameters(new)

    def is_called_alike(was: list[str], now: list[str]) -> bool:
        renamed = {name for name, other in zip(now, was, strict=False) if name != other}
        return len(was) == len(now) and renamed.isdisjoint(was)

    return [f for f in after if f not in before or not is_called_alike(before[f], after[f])]


def _parameters(problem: CodeProblem) -> dict[str, list[str]]:
    with problem.program.opened() as code:
        defined = functions_in(code.solution)
        return {name: [each.arg for each in defined[name].args.args] for name in code.functions}


def _differences(old: Struct, new: Struct) -> Iterator[str]:
    for field, value in asdict(new).items():
        if (was := getattr(old, field)) != value:
            before, after = (_briefly(each) for each in (was, value))
            change = f"from {before} to {after}" if before and after else "changed"
            yield f"{FIELD_NAMES.get(field, field)}: {change}"


def _briefly(value: object) -> str:
    """A value as a file would have it, or "" if it is too long for a line."""
    text = f"{value:g}" if isinstance(value, float) else json.encode(value).decode()
    if not value:
        return "none"
    return text if len(text) <= 60 and not isinstance(value, Struct) else ""


def _drawn_from(problem: HandProblem) -> object:
    return problem.fixed, {key: value for key, value in problem.options.items() if key != "weights"}


def _drawn_again(
    part: Exercise, index: int, old: HandProblem, changed: Assignment, secret: str, student: str
) -> Exercise:
    """The same givens from the changed problem. The student may have had any of its redraws."""
    had = _givens(part)
    for attempt in range(REDRAWS):
        drawn = changed.draw(index, secret, student, attempt)
        # A question's draws are screened for its mistakes, so with a new one they would differ.
        same_ranges = old.fixed is None and _ranges(old) == _ranges(changed.hand[index])
        if same_ranges and isinstance(drawn, Custom) and isinstance(part, Custom):
            drawn = drawn.with_givens(part.drawn)
        # The built-in questions are kept as text, so they are compared in their old language.
        alike = drawn
        if isinstance(part, Concept) and part.language != changed.language:
            alike = replace(changed, language=part.language).draw(index, secret, student, attempt)
        asks = _givens(alike)
        if _same_givens(had, asks):
            return drawn
        if _same_givens(*map(_without_forms, (had, asks))):
            raise KitError(
                f"p{index + 1}: students were told whether to choose one option or all that apply, "
                "so keep that with several = false or several = true. Nothing was changed."
            )
    raise _refusal(
        f"with its present options, file, language or notation, p{index + 1} would ask "
        f"{student} something else"
    )


def _without_forms(givens: dict[str, Any]) -> dict[str, Any]:
    return {path: value for path, value in givens.items() if not path.endswith(".several")}


def _ranges(problem: HandProblem) -> object:
    return problem.options.get("question", {}).get("givens")


def _givens(exercise: Exercise) -> dict[str, Any]:
    """What an exercise asks, by paths such as layers.0.weights.1.0."""
    parsed = parse_exercise(to_table(exercise), "the key")
    if isinstance(parsed, Custom):
        return dict(_leaves(parsed.asks()))
    table = to_table(parsed)
    givens = {path: value for path, value in _leaves(table) if not NOT_GIVENS.fullmatch(path)}
    if isinstance(parsed, Concept):  # whether or not the file said so
        givens |= {f"items.{n}.several": bool(item.several) for n, item in enumerate(parsed.items)}
    return givens


def _leaves(value: object, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}".lstrip("."))
    else:
        yield path, value


def _same_givens(old: dict[str, Any], new: dict[str, Any]) -> bool:
    texts = {path: value for path, value in old.items() if re.search(r"\btext(\.\w\w)?$", path)}
    return old.keys() == new.keys() and all(
        new[path] == value or (path in texts and _reworded(value, new[path], [*texts.values()]))
        for path, value in old.items()
    )


def _reworded(old: str, new: str, old_texts: list[str]) -> bool:
    """A mended question or option keeps its numbers, and is more like itself than any other."""
    nearest = get_close_matches(new.lower(), [text.lower() for text in old_texts], 1)
    return nearest == [old.lower()] and re.findall(r"\d+", old) == re.findall(r"\d+", new)
