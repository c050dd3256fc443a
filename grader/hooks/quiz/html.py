"""Blocks as the plain HTML that an LMS lets through, with LaTeX for its MathJax."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from hashlib import sha256
from typing import Self

from markupsafe import Markup, escape

from backprop_kit.grader.core.formula import Chain, Formula
from backprop_kit.grader.render.environment import fill, legal
from backprop_kit.grader.render.picture import Picture, drawn
from backprop_kit.grader.render.prose.html import HtmlWriter
from backprop_kit.grader.text.blocks import Block, Network, Plot, Question
from backprop_kit.grader.text.latex import portable, with_signs
from backprop_kit.grader.text.markdown_reader import read_markdown
from backprop_kit.grader.text.notation import HAT, Glyph
from backprop_kit.grader.text.translation import Inline, Locale, Phrase, say
from backprop_kit.grader.text.typesetting import PLAIN, Script, Typesetter

# An LMS reads a number in its own language, which need not be the quiz's. In English, 0,25 is 25.
HOW_TO_TYPE = say("Type numbers with a decimal point, as in -0.25, and never with a comma.")
ALL_THAT_APPLY = say("Mark all that apply.")

# A brace could open a Cloze gap, and MathJax looks for \( and $$ within one run of text.
_NO_GAP = str.maketrans({"{": "&#123;", "}": "&#125;"})
_INERT = _NO_GAP | str.maketrans({c: f"<span>{c}</span>" for c in "\\$"})
_TEX = str.maketrans(
    {c: f"\\{c}" for c in "#$%_{}"}
    | {c: f"\\unicode{{{ord(c)}}}" for c in "\\^~&\"'"}
    | {"<": r"\lt ", ">": r"\gt ", "≤": r"\le ", "≥": r"\ge ", "·": r"\cdot ", "∂": r"\partial "}
    | {"−": "-", "′": "'", ":": "{:}"}
)


def inert(text: str) -> str:
    """HTML in which an LMS finds nothing to act on."""
    return str(escape(legal(text))).translate(_INERT)


class Latex(Script):
    stacked = True

    def prose(self, text: str) -> str:
        return inert(text)

    def maths(self, written: str) -> str:
        return rf"\({written}\)"

    def word(self, text: str) -> str:
        return text if len(text) == 1 else rf"\operatorname{{{_tex(text)}}}"

    def glyph(self, glyph: Glyph) -> str:
        below = f"_{{{_tex(glyph.below)}}}" if glyph.below else ""
        above = f"^{{{_tex(glyph.above)}}}" if glyph.above else ""
        base = _tex(glyph.base.removesuffix(HAT))
        base = rf"\hat{{{base}}}" if glyph.base.endswith(HAT) else base
        return f"{{{base}}}{below}{above}{glyph.after}"

    def operator(self, sign: str) -> str:
        return f" {_tex(sign)} "

    def minus(self, operand: str) -> str:
        return f"-{operand}"

    def fence(self, inside: str, left: str = "(", right: str = ")") -> str:
        tall = r"\frac" in inside or left == "|"
        return rf"\left{left}{inside}\right{right}" if tall else left + inside + right

    def fraction(self, top: str, bottom: str) -> str:
        return rf"\frac{{{top}}}{{{bottom}}}"

    def power(self, base: str, exponent: str) -> str:
        return f"{{{base}}}^{{{exponent}}}"

    def root(self, inside: str) -> str:
        return rf"\sqrt{{{inside}}}"

    def series(self, index: str, term: str) -> str:
        return rf"\sum_{{{_tex(index)}}} {term}"

    def matrix(self, rows: Sequence[Sequence[str]]) -> str:
        cells = r" \\ ".join(" &amp; ".join(row) for row in rows)
        return rf"\begin{{pmatrix}}{cells}\end{{pmatrix}}"


LATEX = Latex()


def _tex(text: str) -> str:
    return legal(text).translate(_TEX)


class QuizLocale(Locale):
    """Words things as a quiz must: with no promise of follow-through, and no decimal comma."""

    @classmethod
    def of(cls, locale: Locale) -> Self:
        return cls(locale.language, locale.notation)

    def typesetter(self, script: Script) -> Typesetter:
        return Typesetter(script, self.letters, point=".")

    def text(self, inline: Inline, script: Script = PLAIN) -> str:
        if isinstance(inline, Phrase) and inline.in_a_quiz is not None:
            inline = inline.in_a_quiz
        return super().text(inline, script)


@lru_cache(maxsize=2**12)
def _formula(formula: Formula, locale: Locale) -> str:
    """A chain is set side by side, since MathJax does not break a line."""
    if not isinstance(formula, Chain):
        return locale.text(formula, LATEX)
    first, *rest = map(locale.typesetter(LATEX).write, formula.parts)
    relation = LATEX.operator(formula.relation)
    return " ".join(map(LATEX.maths, [first, *(f"{{}}{relation}{side}" for side in rest)]))


class PopUp(Script):
    """Plain text, for where MathJax does not reach. A formula keeps its signs, as in δ^2."""

    def markdown(self, source: str, images: Mapping[str, str]) -> str:
        return with_signs(read_markdown(source, in_a_line=True).words)


class QuizText(Latex):
    """Writes HTML, and gathers the pictures that it expects to find in `folder`."""

    def __init__(self, locale: Locale, folder: str) -> None:
        self.locale, self.folder = QuizLocale.of(locale), folder
        self.files: dict[str, bytes] = {}
        self._writer = HtmlWriter(inert, _own_formula, lambda im: self._kept(im.data, im.format))

    def markdown(self, source: str, images: Mapping[str, str]) -> str:
        return self._writer.write(source, images, in_a_line=True)

    def line(self, inline: Inline) -> str:
        return self.locale.text(inline, self)

    def blocks(
        self, blocks: Sequence[Block], slot: Callable[[Question], str] = lambda question: ""
    ) -> str:
        return fill(
            "lms/blocks.html",
            blocks=blocks,
            all_that_apply=ALL_THAT_APPLY,
            language=self.locale.language,
            show=lambda inline: Markup(self.line(inline)),
            markdown=lambda block: Markup(self._writer.write(block.source, block.images)),
            displayed=lambda formula: Markup(_formula(formula, self.locale)),
            picture=self._picture,
            slot=lambda question: Markup(slot(question)),
        )

    def _picture(self, block: Network | Plot) -> tuple[str, Picture]:
        made = drawn(block, self.locale)
        source = self._kept(legal(made.svg).encode(), "svg")
        return source, made._replace(alt=legal(made.alt).replace("{", "("))

    def _kept(self, data: bytes, ending: str) -> str:
        name = f"figure-{sha256(data).hexdigest()[:16]}.{ending}"
        self.files[name] = data
        return f"{self.folder}/{name}"


def _own_formula(latex: str, display: bool) -> str:
    written = str(escape(" ".join(legal(portable(latex)).split()))).translate(_NO_GAP)
    return rf"\[{written}\]" if display else rf"\({written}\)"
