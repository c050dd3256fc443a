"""The letters and the index order that a course writes its formulas in."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from backprop_kit.grader.core.formula import Formula, Index, Quotient, Symbol

Letter = Annotated[str, Meta(max_length=8)]
Preset = Literal["slides", "note", "nielsen"]
HAT = "\u0302"  # at the end of a glyph's base


class Glyph(Formula, frozen=True):
    """A symbol as it is printed."""

    base: str
    below: str = ""
    above: str = ""
    after: str = ""


class Notation(Struct, frozen=True):
    """The defaults are the slides'."""

    x: Letter = "x"
    u: Letter = "u"
    a: Letter = "a"
    y: Letter = "y"  # empty: outputs are written as activations of the last layer
    d: Letter = "d"
    e: Letter = "e"
    J: Letter = "J"
    f: Letter = "f"
    w: Letter = "w"
    bias: Letter = ""  # empty: the weight from source 0
    threshold: Letter = "θ"
    delta: Letter = "δ"
    back: Letter = "r"
    rate: Letter = "β"
    momentum: Letter = "α"
    i: Letter = "i"  # the index of a neuron,
    j: Letter = "j"  # of one that feeds it,
    k: Letter = "μ"  # and of one that it feeds
    indices: Literal["to-from", "from-to"] = "to-from"
    layer: Literal["brackets", "superscript"] = "brackets"
    input_layer: Literal[0, 1] = 0

    def letter(self, key: str) -> str:
        """This notation's letter for a role; any other letter stands for itself."""
        if key not in LETTERS:
            return key
        return str(getattr(self, key) or getattr(self, _STAND_INS.get(key, key)))

    def index(self, index: Index) -> str:
        return self.letter(index) if isinstance(index, str) else str(index)

    def printed(self, symbol: Symbol) -> Formula:
        if symbol.shown:
            return symbol.shown
        key, _, of = (symbol.letter or symbol.name).partition(":")
        if key == "grad":
            return Quotient((Glyph(f"∂{self.J}"), self._glyph("∂", of, symbol)))
        if key == "change":
            return self._glyph("Δ", of, symbol)
        return self._glyph("", key, symbol)

    def _glyph(self, before: str, key: str, symbol: Symbol) -> Glyph:
        indices, layer = symbol.indices, symbol.layer
        if key in ("bias", "threshold") and getattr(self, key):
            indices = indices[:1]
        if key == "y" and self.y:
            layer = None
        if self.indices == "from-to" and key in ("w", "bias", "threshold"):
            indices = indices[::-1]
        below = [self.index(index) for index in indices]
        level = "" if layer is None else f"({layer + self.input_layer})"
        raised = self.layer == "superscript"
        above = (level if raised else "") + ("+" if symbol.new else "")
        return Glyph(
            before + (f"{self.f}′" if key == "slope" else self.letter(key)),
            ("," if any(len(index) > 1 for index in below) else "").join(below),
            above + (f"[{symbol.turn}]" if symbol.turn else ""),
            "" if raised else level,
        )


LETTERS = Notation.__struct_fields__[: Notation.__struct_fields__.index("indices")]
_STAND_INS = {"y": "a", "bias": "w", "threshold": "w"}

PRESETS: dict[Preset, Notation] = {
    "slides": Notation(),
    "note": Notation(
        u="s", a="y", y="", J="E", rate="η", momentum="μ", i="j", j="i", k="k",
        indices="from-to", layer="superscript",
    ),
    "nielsen": Notation(
        u="z", y="", d="y", J="C", bias="b", rate="η", momentum="μ", i="j", j="k", k="m",
        layer="superscript", input_layer=1,
    ),
}  # fmt: skip
