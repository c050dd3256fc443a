"""Which answer a typed name stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import cached_property, lru_cache

from backprop_kit.grader.text.blocks import Question
from backprop_kit.grader.text.translation import Locale

# A word with its indices, as in delta1_2, δ_{1,2}, w[2][1][1], next u1_1 or w₁₂⁺(2).
NAME = r"""(?:(?i:next|[pt]\d\d?|Δ|delta(?=\ w))[ .]){0,3}[^\W\d]\w{0,40}+
    (?>(?:[.-]\d\w{0,9}+ | [_^]?\{[\w,+() ]{1,12}\} | [_^]?[(\[]\d[\d, ]{0,9}[)\]]
      | \^[\d+] | [_⁺⁽⁾]\w{0,9}+){0,8})\+?"""

# Greek letters, and the Cyrillic ones that look like the Latin letters in names.
_LATIN = str.maketrans({"δ": "delta", "α": "a", "а": "a", "е": "e", "р": "p"})
_LAYER = r"\^[{(]*\d+[)}]*|⁽?[⁰¹²³⁴-⁹]+⁾?|(?<=[\d₀-₉}⁺+])\(\d+\)"


@lru_cache(maxsize=2**14)
def plain_name(name: str) -> str:
    """What is left of a name when letter case, alphabet and punctuation are set aside."""
    name = unicodedata.normalize("NFKC", name).lower().translate(_LATIN)
    return "_".join(re.findall(r"[^\W\d_]+|\d+", re.sub("delta ?w", "dw", name)))


class AnswerNames:
    """The names that an exercise's answers go by. With no `names`, any word may be one.

    `questions` is a function, because a tidy answer file is read without building the sheet.
    """

    def __init__(
        self,
        names: Collection[str] | None = None,
        questions: Callable[[], Iterable[Question]] = list,
        locale: Locale | None = None,
    ) -> None:
        self.known = None if names is None else {plain_name(name) for name in names}
        self._questions, self.locale = questions, locale or Locale()

    def __contains__(self, name: str) -> bool:
        return self.known is not None and plain_name(name) in self.known

    def find(self, typed: str) -> str:
        """The answer that was meant, or "".

        A sheet prints u1_2 as u₂(1), so a symbol with a layer is never read from left to right.
        """
        has_layer = not (typed.isascii() and typed.isidentifier()) and re.search(_LAYER, typed)
        if not has_layer and (self.known is None or typed in self):
            return typed
        found = self._labelled.get(_symbol(typed), [])
        return found[0] if len(found) == 1 else ""

    def could_mistake(self, text: str) -> bool:
        """Whether a text that is no answer's name would pass for one without its punctuation."""
        return text in self or bool(re.search(_LAYER, text))

    def question(self, name: str) -> Question | None:
        return self._asked.get(plain_name(name))

    def questions(self) -> list[Question]:
        return list(self._asked.values())

    def is_numeric(self, name: str) -> bool:
        """Whether the answer is known to be a number. A step that is not asked is one."""
        question = self.question(name)
        return question.form == "number" if question else bool(self._asked)

    @cached_property
    def _asked(self) -> dict[str, Question]:
        return {plain_name(question.name): question for question in self._questions()}

    @cached_property
    def _labelled(self) -> dict[tuple[str, ...], list[str]]:
        names = defaultdict(list)
        for question in self._asked.values():
            names[_symbol(self.locale.text(question.label))].append(question.name)
        return names


def _symbol(text: str) -> tuple[str, ...]:
    """A symbol's letters and lower indices, its layer, and whether it is a new value."""
    layer = plain_name(" ".join(re.findall(_LAYER, text)))
    rest = plain_name(re.sub(_LAYER, "", text)).replace("_", "")
    return rest, layer, "new" if "+" in text or "⁺" in text else "old"
