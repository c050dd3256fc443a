"""`concept`: shuffled choice questions, with an explanation for each option."""

from collections.abc import Mapping
from random import Random
from typing import Annotated, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from backprop_kit.grader.core.report import Mark
from backprop_kit.grader.exercises.choices import mark_choice, wrong_choices
from backprop_kit.grader.exercises.exercise import Exercise, Options
from backprop_kit.grader.files.records import choose
from backprop_kit.grader.mistakes.mistake import Mistake, WrongAnswer
from backprop_kit.grader.text.blocks import Block, Boxes, Bullets, Heading, Paragraph, Question
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.text.verdicts import VERDICTS

COUNTS = {"easy": 3, "normal": 4, "hard": 5}


class Option(Struct, frozen=True):
    text: str
    why: str = ""
    right: bool = False
    mistake: str = "misconception"


class Item(Struct, frozen=True):
    text: str
    options: Annotated[tuple[Option, ...], Meta(min_length=2, max_length=9)]
    topic: str = "concept"

    def __post_init__(self) -> None:
        if sum(option.right for option in self.options) != 1:
            raise ValueError("set right = true on exactly one of its options")


class ConceptOptions(Options, frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=1, le=100)] | None = None
    topics: tuple[str, ...] | None = (
        None  # of the built-in questions: all, unless one has one's own
    )
    questions: tuple[Item, ...] = ()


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
        shuffled = (
            Item(i.text, tuple(rng.sample(i.options, len(i.options))), i.topic) for i in items
        )
        return cls(items=tuple(shuffled))

    def sheet(self) -> list[Block]:
        questions = [
            Question(
                f"q{n}",
                f"{n}. {item.text}",
                "choice",
                [(str(key), option.text) for key, option in enumerate(item.options, 1)],
                topic=item.topic,
                unnumbered=item.text,
            )
            for n, item in enumerate(self.items, 1)
            if not self.ask or f"q{n}" in self.ask
        ]
        return [
            Paragraph(say("Choose one answer to each question.")),
            *(Boxes([q]) for q in questions),
        ]

    def _key(self, name: str) -> tuple[str, dict[str, Mistake]]:
        options = {str(key): o for key, o in enumerate(self.items[int(name[1:]) - 1].options, 1)}
        fallback = say("This is not the right option.")
        wrong = {
            k: Mistake(o.mistake, o.why or fallback) for k, o in options.items() if not o.right
        }
        return next(key for key in options if key not in wrong), wrong

    def solve(self) -> dict[str, str]:
        return {question.name: self._key(question.name)[0] for question in self.questions}

    def judge(self, written: Mapping[str, str]) -> list[Mark]:
        asked = [question for question in self.questions if question.name in written]
        return [mark_choice(q, written[q.name], self.locale, *self._key(q.name)) for q in asked]

    def solution(self) -> list[Block]:
        blocks: list[Block] = []
        for n, item in enumerate(self.items, 1):
            lines: list[Inline] = [
                (f"{sign} ({key}) {option.text} — ", word, ". ", option.why)
                for key, option in enumerate(item.options, 1)
                for sign, word in [VERDICTS["correct" if option.right else "wrong"]]
            ]
            blocks += Heading(f"{n}. {item.text}"), Bullets(lines)
        return blocks

    def wrong_answers(self, name: str) -> list[WrongAnswer]:
        return wrong_choices(self._key(name)[1])

    def hints(self, name: str, written: Mapping[str, str]) -> list[Inline]:
        wrong = list(self._key(name)[1].items())[:-1]
        return [say("It is not option {n}. {why}", n=key, why=m.hint) for key, m in wrong]

    def independent_questions(self) -> list[Self]:
        asked = (self.items[int(question.name[1:]) - 1] for question in self.questions)
        return [replace(self, items=(item,), ask=None) for item in asked]
