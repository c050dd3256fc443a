"""What the last run leaves for whoever opens its results next."""

import platform
import uuid

from msgspec import Struct, json

from backprop_kit.grader.course.grading.flags import Flag
from backprop_kit.grader.course.grading.jobs import Settings
from backprop_kit.grader.course.grading.store import Store

OPTIONS, FLAGS, FINISHED = "options", "flags", "finished"


class LastingOptions(Struct, frozen=True):
    solutions: bool = False
    lines: bool = True
    sandbox: str = ""
    unconfined_on: str | None = None  # the computer whose user allowed it


def note_settings(kept: Store, settings: Settings) -> None:
    allowed = platform.node() if settings.unconfined else None
    options = LastingOptions(settings.solutions, settings.lines, settings.sandbox, allowed)
    kept.note(OPTIONS, json.encode(options).decode())


def last_settings(kept: Store) -> Settings:
    options = json.decode(kept.fact(OPTIONS) or "{}", type=LastingOptions)
    unconfined = options.unconfined_on == platform.node()
    return Settings(
        solutions=options.solutions,
        lines=options.lines,
        sandbox=options.sandbox,
        unconfined=unconfined,
    )


def note_finished(kept: Store, flags: list[Flag]) -> None:
    kept.note(FLAGS, json.encode(flags).decode())
    kept.note(FINISHED, uuid.uuid4().hex)
    kept.commit()


def last_flags(kept: Store) -> list[Flag]:
    return json.decode(kept.fact(FLAGS) or "[]", type=list[Flag])
