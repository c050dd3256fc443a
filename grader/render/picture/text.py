"""Text and formulas inside a diagram."""

from markupsafe import Markup, escape

from backprop_kit.grader.text.notation import Glyph
from backprop_kit.grader.text.translation import Inline, Locale
from backprop_kit.grader.text.typesetting import Script


class SvgText(Script):
    def prose(self, text: str) -> str:
        return str(escape(text))

    def word(self, text: str) -> str:
        return self.prose(text)

    def operator(self, sign: str) -> str:
        # On paper, one sign that the font lacks would put the whole line in another.
        return self.prose(super().operator("∘" if sign == "⊙" else sign))

    def glyph(self, glyph: Glyph) -> str:
        written = f'<tspan font-style="italic">{escape(glyph.base)}</tspan>'
        # dy, since not every browser knows baseline-shift; an empty space undoes the move.
        for text, dy in ((glyph.below, 4), (glyph.above, -6)):
            if text:
                written += f'<tspan dy="{dy}" font-size="11">{escape(text)}</tspan>'
                written += f'<tspan dy="{-dy}">\u200b</tspan>'
        return written + glyph.after


SVG_TEXT = SvgText()


def svg_text(inline: Inline, locale: Locale) -> Markup:
    return Markup(locale.text(inline, SVG_TEXT))
