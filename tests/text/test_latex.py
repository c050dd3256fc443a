import re
import unicodedata
from contextlib import suppress
from random import Random

import pypdfium2
import pytest
from bs4 import BeautifulSoup

from backprop_kit.grader.exercises.open import Open
from backprop_kit.grader.render.pdf import solution_pdf
from backprop_kit.grader.render.prose.mathml import maths_html
from backprop_kit.grader.text.latex import mathml_tree

# What a lecturer types, and the characters that a reader should then see, in any order.
LECTURE = {
    r"W = \begin{bmatrix} 0.1 & -2 \\ 3 & 4 \end{bmatrix}^\top": "W=[0.1−234]⊤",
    r"\begin{cases} u & \text{if } u > 0 \\ 0 & \text{else} \end{cases}": "{uifu>00else",
    r"\begin{aligned} z &= Wx \\ y &= \operatorname{softmax}(z) \end{aligned}": "z=Wxy=softmax(z)",
    r"\bm\delta \odot \mathbf{x} \cdot \mathrm{d}t": "δ⊙x·dt",
    r"\frac{\partial J}{\partial w_{ij}} \approx 0{,}5 \le 5%": "∂J∂wij≈0,5≤5%",
    r"\left. \frac12 \right|_{w} \bigl( x \bigr) \big\| z \big\|": "12|w(x)‖z‖",
    r"\operatorname*{arg\,max}_k \arg\min_j \sum_{i=1}^n \log p": "argmaxkargminj∑i=1nlogp",
    r"X \in \mathbb{R}^{n \times d}, x \sim \mathcal N": "X∈Rn×d,x∼N",
    r"\mathop{\mathbb{E}}_x a \mathbin{\odot} b": "Exa⊙b",
    r"\begin{array}{c|c} 1 & 2 \\ \hline 3 & 4 \end{array}": "1234",
    r'\text{<b>#read("a") &lt; σφ ош} #eval("b")': '<b>#read("a")&lt;σφош#eval("b")',
}


def letters(text):
    return sorted(re.sub(r"[\s\ufe00]", "", unicodedata.normalize("NFKC", text)).replace("⋅", "·"))


def on_paper(formulas):
    answer = "\n\n".join(f"@ $${formula}$$ @" for formula in formulas)
    pages = pypdfium2.PdfDocument(solution_pdf(Open(text="?", answer=answer)))
    return "".join(page.get_textpage().get_text_bounded() for page in pages).split("@")[1::2]


def test_page_and_paper_show_every_character_and_no_other():
    for (latex, seen), printed in zip(LECTURE.items(), on_paper(LECTURE), strict=True):
        page = BeautifulSoup(maths_html(latex, True), "html.parser")
        assert letters(page.text) == letters(seen) == letters(printed), latex


@pytest.mark.parametrize(
    ("latex", "said"),
    [
        (r"\fracc{a}{b}", r"\fracc is not known"),
        (r"\frac{a}", "lacks what should follow"),
        (r"x^", "lacks what should follow"),
        (r"\frac{a}{b", "braces"),
        (r"\left( x", r"\left and \right"),
        (r"a & b", "belongs in an environment"),
        (r"\begin{tikzcd} a \end{tikzcd}", "environment tikzcd"),
        (r"\href{javascript:a}{b}", r"\href is not taken"),
        (r"\def\a{\a\a}\a", r"\def is not taken"),
        ("{" * 900 + "}" * 900, "nested too deeply"),
        ("x" * 5001, "longer than 5,000"),
    ],
)
def test_what_cannot_be_set_is_refused_with_the_reason(latex, said):
    with pytest.raises(ValueError, match=re.escape(said)):
        mathml_tree(latex)


def test_whatever_is_taken_can_be_printed():
    pieces = r"""x 1 ^ _ { } {} ' " # , ; : . ( ) [ | \\ & \frac \sqrt \hat \vec \underbrace
        \left( \right) \right. \big| \middle| \mathbf \mathbb \text{a} \sum \limits \binom \boxed \,
        \begin{pmatrix} \end{pmatrix} \begin{aligned} \end{aligned} \begin{array}{l|r} \end{array}
        \overline
        \hline \displaystyle \phantom \overset \xrightarrow \color{red} \operatorname{f} \cancel"""
    rng, taken = Random(1), []
    while len(taken) < 300:
        latex = " ".join(rng.choices(pieces.split(), k=rng.randint(1, 7)))
        with suppress(ValueError):
            mathml_tree(latex, True)
            taken.append(latex)
            maths_html(latex, True)
    assert len(on_paper(taken)) == len(taken)
