"""The link that reproduces a practice problem."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Self
from urllib.parse import urlencode

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.exercise import Exercise, Level
from backprop_kit.grader.text.notation import Preset
from backprop_kit.grader.text.translation import Language
from backprop_kit.grader.web.practice.syllabus import SYLLABUS, Syllabus

SEEDS = 1_000_000


class Link(Struct, frozen=True):
    """All that a request may say about which problem it means."""

    kind: str
    seed: Annotated[int, Meta(ge=0, lt=SEEDS)]
    level: Level = "normal"
    notation: Preset = "slides"
    language: Language = "en"

    @classmethod
    def read(cls, query: Mapping[str, object]) -> Self:
        try:
            return msgspec.convert(dict(query), cls, strict=False)
        except msgspec.ValidationError as error:
            raise KitError(str(error).replace("`$.", "`")[:200]) from None

    def query(self, **changes: str) -> str:
        return urlencode(asdict(replace(self, **changes)))

    @property
    def key(self) -> str:
        """What a browser files its work under. The language changes no answer."""
        return f"{self.kind} {self.level} {self.notation} {self.seed}"


@lru_cache(maxsize=512)
def problem_at(link: Link, syllabus: Syllabus = SYLLABUS) -> Exercise:
    return syllabus.chapter(link.kind).draw(link.seed, link.level, link.notation, link.language)
