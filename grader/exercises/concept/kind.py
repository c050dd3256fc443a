"""`concept`: shuffled choice questions, with an explanation for each option."""

import re
from collections.abc import Mapping
from random import Random
from typing import Annotated, Self

from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import force_setattr, replace

from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.choices import (
    mark_choice,
    mark_several,
    read_choice,
    wrong_choices,
)
from backprop_kit.grader.exercises.exercise import Exercise, Options
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.text.blocks import Block, Boxes, Bullets, Heading, Paragraph, Question
from backprop_kit.grader.text.translation import Inline, Locale, Prose, say
from backprop_kit.grader.text.verdicts import VERDICTS

COUNTS = {"easy": 3, "normal": 4, "hard": 5}
# An option that speaks of the others, such as "None of the above".
_OF_THE_OTHERS = (
    r"(?i)\W*(?:(?:none|all|neither|both|any)\W*$|something else\b"
    r"|(?:none|all|neither|both|any)(?: of)?(?: the)?(?: \w+)?"
    r" (?:above|these|them|those|others?|previous|preceding|listed)\b"
    r"|(?:καν[έε]να\w?|καμ[ίι]{1,2}[αά]|τ[ίι]ποτ[αε]|[όο]λ(?:α|ες|οι)|και τα δ[ύυ]ο)"
    r"(?:\W*$|(?: \w+){0,3} (?:παραπ[άα]νω|ανωτ[έε]ρω|προηγο[ύυ]μεν|αυτ[άαέεο]|[άα]λλ))"
    r"|(?:ни один|ни одн\w+|ничего|ничто|никак\w+|вс[её]|оба|нет)(?: \w+){0,3} "
    r"\w*(?:перечисл|указан|назван|приведённ|приведенн|предложен|выше|этих|этого|них\b"
    r"|вариант|ответ)|(?:верного|правильного) (?:ответа|варианта) нет)"
)


# What is unset is not written down, so it leaves a variant's code as it is without it.
class Option(Struct, frozen=True):
    text: str
    why: str = ""
    right: bool = False
    mistake: str = "misconception"
    last: bool | UnsetType = UNSET  # it is not shuffled; by default, if it speaks of the others


class Item(Struct, frozen=True):
    text: str
    options: Annotated[tuple[Option, ...], Meta(min_length=2, max_length=9)]
    topic: str = "concept"
    several: bool | UnsetType = UNSET  # may be chosen; by default, if more than one is right

    def __post_init__(self) -> None:
        right = sum(option.right for option in self.options)
        if not 0 < right < len(self.options):
            raise ValueError("set right = true on at least one of its options, and not on all")
        if right > 1 and self.several is UNSET:
            force_setattr(self, "several", True)

    def shuffled(self, rng: Random, keep_last: bool) -> Self:
        def is_last(option: Option) -> bool:
            if option.last is UNSET:
                return keep_last and bool(re.match(_OF_THE_OTHERS, option.text))
            return option.last

        mixed = [o for o in rng.sample(self.options, len(self.options)) if not is_last(o)]
        return replace(self, options=(*mixed, *filter(is_last, self.options)))


class ConceptOptions(Options, frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=1, le=100)] | None = None
    topics: tuple[str, ...] | None = None  # built-in ones; all, unless there are `questions`
    questions: tuple[Item, ...] = ()
    keep_last: bool = True  # an option such as "None of the above"


class Concept(Exercise, frozen=True, kw_only=True):
    kind = "concept"
    name = say("Concepts")
    about = say("Short questions on the ideas behind the arithmetic.")
    skills = {
        "learning": say("Kinds of learning"),
        "step-function": say("Activation functions"),
        "regions": say("Layers and regions"),
        "approximation": say("Approximation"),
        "minima": say("Minima"),
        "training-curves": say("Training curves"),
    }
    options = ConceptOptions

    items: Annotated[tuple[Item, ...], Meta(min_length=1, max_length=100)]

    @classmethod
    def draw(cls, rng: Random, options: ConceptOptions) -> Self:
        from backprop_kit.grader.exercises.concept.bank import BANK

        locale = Locale(options.language, options.notation)
        every = dict.fromkeys(entry.topic for entry in BANK)
        named = (() if options.questions else every) if options.topics is None else options.topics
        topics = {choose(topic, every, "topics") for topic in named}
        entries = [entry for entry in BANK if entry.topic in topics]
        own = list(options.questions)
        count = options.count or (len(own) or min(COUNTS[options.level], len(entries)))
        if not 0 < count <= len(own) + len(entries):
            raise ValueError(f"count: there are {len(own) + len(entries)} questions; add topics")
        # One's own come first, then those that suit the level, spread over the topics.
        rng.shuffle(entries)
        entries.sort(key=lambda entry: options.level not in entry.levels)
        spread = sorted(
            entries, key=lambda e: sum(o.topic == e.topic for o in entries[: entries.index(e)])
        )
        items = rng.sample(own, min(count, len(own)))
        for entry in spread[: count - len(items)]:
            wrong = rng.sample(entry.wrong, 2 if options.level == "easy" else 3)
            choices = [Option(locale.text(entry.right[0]), locale.text(entry.right[1]), right=True)]
            choices += [
                Option(locale.text(t), locale.text(why), mistake=id) for id, t, why in wrong
            ]
            items.append(Item(locale.text(entry.text), tuple(choices), entry.topic))
        rng.shuffle(items)
        return cls(items=tuple(item.shuffled(rng, options.keep_last) for item in items))

    def _prose(self, text: str) -> Prose:
        return Prose(text, self.images)

    def sheet(self) -> list[Block]:
        questions = [
            Question(
                f"q{n}",
                (f"{n}. ", self._prose(item.text)),
                "several" if item.several else "choice",
                [(str(key), self._prose(o.text)) for key, o in enumerate(item.options, 1)],
                topic=item.topic,
                unnumbered=self._prose(item.text),
                explanations=[self._prose(o.why) for o in item.options if not o.right],
            )
            for n, item in enumerate(self.items, 1)
            if not self.ask or f"q{n}" in self.ask
        ]
        task = say("Choose one answer to each question.")
        if any(question.form == "several" for question in questions):
            task = say(
                "Choose one answer to each question, unless it asks for all that apply. There, "
                "wrong choices cancel right ones, so choosing everything earns nothing."
            )
        return [Paragraph(task), *(Boxes([question]) for question in questions)]

    def _options(self, name: str) -> dict[str, Option]:
        return {str(key): o for key, o in enumerate(self.items[int(name[1:]) - 1].options, 1)}

    def _wrong(self, name: str) -> dict[str, Mistake]:
        fallback = say("This is not the right option.")
        return {
            key: Mistake(option.mistake, self._prose(option.why) if option.why else fallback)
            for key, option in self._options(name).items()
            if not option.right
        }

    def right_options(self, name: str) -> list[str]:
        return [key for key, option in self._options(name).items() if option.right]

    def solve(self) -> dict[str, str]:
        return {
            q.name: ",".join(self.right_options(q.name)[: None if q.form == "several" else 1])
            for q in self.questions
        }

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        return [self._mark(q, written[q.name]) for q in self.questions if q.name in written]

    def _mark(self, question: Question, text: str) -> Mark:
        wrong = self._wrong(question.name)
        if question.form == "several":
            return mark_several(question, text, self.locale, wrong)
        chosen, right = read_choice(question, text, self.locale), self.right_options(question.name)
        return mark_choice(question, text, self.locale, chosen if chosen in right else "", wrong)

    def solution(self) -> list[Block]:
        blocks: list[Block] = []
        for n, item in enumerate(self.items, 1):
            lines: list[Inline] = [
                (f"{sign} ({key}) ", self._prose(o.text), " — ", word, ". ", self._prose(o.why))
                for key, o in enumerate(item.options, 1)
                for sign, word in [VERDICTS["correct" if o.right else "wrong"]]
            ]
            blocks += Heading(say("Question {n}", n=n)), Paragraph(self._prose(item.text))
            blocks.append(Bullets(lines))
        return blocks

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        return wrong_choices(self._wrong(name))

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        """Each rules out a wrong option, but one is always left."""
        *wrong, _ = (option for option in self._options(name).values() if not option.right)
        return [
            (
                say("Rule out “{option}”.", option=self._prose(o.text.rstrip("."))),
                " ",
                self._prose(o.why),
            )
            for o in wrong
        ]

    def independent_questions(self) -> list[Self]:
        asked = (self.items[int(question.name[1:]) - 1] for question in self.questions)
        return [replace(self, items=(item,), ask=None) for item in asked]
