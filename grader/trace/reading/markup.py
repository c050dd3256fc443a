"""Taking comments, Markdown and LaTeX off a line. A tab is left between the cells of a table."""

import re

_WRAPPERS = r"text\w{0,6}|math\w{2,3}|boxed|operatorname|num|emph|underline|bm|boldsymbol"
_WRAPPED = rf"\\(?:{_WRAPPERS})\{{((?>(?:[^{{}}]|\{{[^{{}}]*+\}})*))\}}"
_REWRITES = [
    (r"(?:\#(?![A-Z/0]{3,5}[!?]|N/A| ?\|)|//|(?<=\s)%\s*[^\W\d]).*", ""),  # but not #REF!
    (r"~~[^~]{1,200}~~|/\*[^*]{0,200}\*/", ""),  # crossed out, or a comment
    (r"</?(?:b|i|em|strong|code)>", ""),
    (r"\bnp\.float\d\d\(([^()]{1,40})\)", r"\1"),  # as NumPy prints a number
    (r"\\\\|<br ?/?>", "\n"),
    (r"[`$\u200b-\u200f\u2060\ufeff]|\\[()\[\]!]", ""),
    (r"\\(?:begin|end)\{[\w*]{1,20}\}(?:\{[^{}]{0,40}\})?", ""),
    (r"\\(?:item|hline|(?:top|mid|bottom)rule|left|right|displaystyle|[lc]?dots)\b", ""),
    (_WRAPPED, r"\1"),
    (_WRAPPED, r"\1"),  # one inside another
    (r"(?<![\w)*])(\*{1,3}|_{1,2})(?![\s*_])(.{1,200}?)(?<![\s*])\1(?![\w(*]|-\d)", r"\2"),
    (r"\\q?quad\b", "  "),
    (r"\\[,;: ]", " "),
    (r"\\([-_*])", r"\1"),
    (r"\{,\}", ","),
    (r"\\delta", "δ"),
    (r"\\Delta ?|∆", "Δ"),
    (r"\\times", "×"),
    (r"\\cdot", "·"),
    (r"\\(?:approx|simeq|sim)|[≃≅]|~=|=~", "≈"),
    (r"\\(?:to|[rR]ightarrow|implies)\b|[-=]{1,2}>|[⇒⟶⟹➔]", "→"),
    (r"<-(?= )|←|\\(?:gets|leftarrow)\b|:=|==|＝", "="),
    (r"&(?= ?[=≈])|(?<=[=≈]) ?&", ""),
    ("&", "\t"),
]


def without_markup(line: str) -> list[str]:
    """The lines that one line comes to, since markup can break a line."""
    for pattern, replacement in _REWRITES:
        line = re.sub(pattern, replacement, line)
    return line.split("\n")
