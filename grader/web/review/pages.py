"""The desk's pages. Each takes the desk and the link's query."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from difflib import get_close_matches

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.records import Action, Matter, flag_name
from backprop_kit.grader.course.directory import Directory
from backprop_kit.grader.course.grading.flags import Flag
from backprop_kit.grader.course.grading.outcome import Outcome
from backprop_kit.grader.files.archives import Upload, unzipped
from backprop_kit.grader.web.review import queues
from backprop_kit.grader.web.review.answers import problems_of
from backprop_kit.grader.web.review.checks import set_in_table
from backprop_kit.grader.web.review.crops import Crop, crops_of
from backprop_kit.grader.web.review.desk import Desk
from backprop_kit.grader.web.review.rendering import render
from backprop_kit.grader.web.review.viewing import Contents, contents_of

Query = Mapping[str, str]
MOST_FILES, MOST_ACTIONS = 30, 200  # that one page shows


def overview(desk: Desk, query: Query) -> str:
    outcomes = desk.outcomes()
    counts = Counter(
        queues.Queue.of(*each) for outcome in outcomes for each in queues.waiting(desk, outcome)
    )
    order = sorted(counts, key=lambda queue: (int(queue.problem[1:]), int(queue.question or 0)))
    return render(
        desk,
        "overview.html",
        outcomes=sorted(outcomes, key=lambda outcome: outcome.status != "needs-review"),
        statuses=Counter(outcome.status for outcome in outcomes),
        boxes={queue.problem: counts[queue] for queue in order if not queue.question},
        questions={queue: counts[queue] for queue in order if queue.question},
        others=[outcome.student for outcome in outcomes if _needs_own_page(outcome)],
        strays=_waiting_strays(desk),
        flags=[matter for matter, _ in _flags(desk) if not desk.journal.standing(matter)],
    )


def queue(desk: Desk, query: Query) -> str:
    wanted = queue_in(query)
    script = queues.contents(desk, wanted, desk.results.students)
    script["comments"] = queues.used_comments(desk, wanted.problem)
    return render(desk, "queue.html", queue=wanted, script=script)


def queue_in(query: Query) -> queues.Queue:
    return queues.Queue(query.get("problem", ""), query.get("question", ""))


def student(desk: Desk, query: Query) -> str:
    id = desk.check_student(query.get("id", ""))
    outcome, uploads = desk.outcome(id), desk.results.uploads(id)
    problems, ids = problems_of(desk, id), list(desk.results.students)
    others = [*ids[ids.index(id) + 1 :], *ids[: ids.index(id)]]
    return render(
        desk,
        "student.html",
        student=desk.results.students[id],
        outcome=outcome,
        problems=problems,
        crops=crops_of(desk, id),
        scans=desk.results.pages(id),
        files=_shown(desk, uploads),
        in_table=set_in_table(desk, id, problems),
        flags=[flag for _, flag in _flags(desk) if id in flag.students],
        following=next((other for other in others if _needs_own_page(desk.outcome(other))), ""),
    )


def files(desk: Desk, query: Query) -> str:
    return render(desk, "files.html")


def file(desk: Desk, query: Query) -> str:
    """One file, beside the sheet of the student who may own it."""
    path = query.get("path", "")
    stray = next((stray for stray in desk.results.strays if stray.path == path), None)
    owner = next((o.student for o in desk.outcomes() if path in (f.path for f in o.files)), "")
    try:
        upload = desk.results.file(path)
    except KitError as error:
        if not (stray or owner):
            raise
        upload = Upload(path, fault=str(error))
    who = query.get("student", "").strip()
    found = sorted(Directory(list(desk.results.students.values())).called(who)) if who else []
    candidate = found[0] if len(found) == 1 else ""
    return render(
        desk,
        "file.html",
        path=path,
        files=_shown(desk, unzipped([upload])),
        stray=stray,
        owner=owner,
        who=who,
        candidate=candidate,
        problems=problems_of(desk, candidate) if candidate else [],
        likely=found or (_likely_owners(desk, stray.signed, stray.reason) if stray else []),
        following=next((other for other in _waiting_strays(desk) if other != path), ""),
    )


def flags(desk: Desk, query: Query) -> str:
    return render(desk, "flags.html", flags=_flags(desk))


def clashes(desk: Desk, query: Query) -> str:
    return render(desk, "clashes.html", crops_about=_crops_about)


def history(desk: Desk, query: Query) -> str:
    search = query.get("search", "")

    def is_found(action: Action) -> bool:
        about = " ".join(f"{d.matter.student} {d.matter.name}" for d in action.decisions)
        text = f"{action.marker} {about}".casefold()
        return bool(about) and all(word in text for word in search.casefold().split())

    found = sorted(filter(is_found, desk.journal.actions.values()), key=lambda a: a.time)[::-1]
    return render(
        desk, "history.html", actions=found[:MOST_ACTIONS], count=len(found), search=search
    )


PAGES: dict[str, Callable[[Desk, Query], str]] = {
    "": overview,
    **{page.__name__: page for page in (queue, student, files, file, flags, clashes, history)},
}


def _crops_about(desk: Desk, matter: Matter) -> list[Crop]:
    """Points go by the mark's name, and handwriting by the answer's."""
    if not matter.student:
        return []
    answers = (each for problem in problems_of(desk, matter.student) for each in problem.answers)
    names = {answer.mark_name: answer.name for answer in answers}
    return crops_of(desk, matter.student).get(names.get(matter.name, matter.name), [])


def _shown(desk: Desk, uploads: list[Upload]) -> list[Contents]:
    rest = [Contents(each.path, note="Download it to see it.") for each in uploads[MOST_FILES:]]
    return [contents_of(upload, desk.language) for upload in uploads[:MOST_FILES]] + rest


def _needs_own_page(outcome: Outcome) -> bool:
    """Whether more holds a student up than the queues can settle."""
    sorts = {doubt.sort for doubt in outcome.doubts}
    return outcome.status == "needs-review" and not (sorts and sorts <= queues.QUEUED)


def _waiting_strays(desk: Desk) -> list[str]:
    return [stray.path for stray in desk.results.strays if stray.signed]


def _likely_owners(desk: Desk, signed: str, reason: str) -> list[str]:
    students, words = desk.results.students, set(re.split(r"[\s,()]+", reason))
    known = {text.casefold(): id for id, each in students.items() for text in (id, each.name)}
    near = (known[text] for text in get_close_matches(signed.casefold(), known) if text)
    return [id for id in students if id in words] or list(dict.fromkeys(near))


def _flags(desk: Desk) -> list[tuple[Matter, Flag]]:
    return [
        (Matter("flag", "", flag_name(flag.problem, flag.claim, flag.students)), flag)
        for flag in desk.results.flags
    ]
