import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from backprop_kit.grader.exercises.concept.bank import BANK
from backprop_kit.grader.render.html import html, text_page
from backprop_kit.grader.text.blocks import Markdown
from backprop_kit.grader.text.markdown import for_a_notebook
from backprop_kit.grader.text.markdown_reader import read_markdown
from backprop_kit.grader.text.translation import LANGUAGES, Locale, Prose

HANDOUT = """# Tasks

1. Write `forward`.
2. Write **backward**.

| name | shape |
|---|---|
| $|W|$ | (n, m) |

<script>alert(1)</script> [run](javascript:alert(1)) [notes](https://example.org/a?b=$c$)
"""


def shown(source):
    return BeautifulSoup(html(Prose(source), Locale()), "html.parser")


def formulas(source):
    return [n.text for n in read_markdown(source).walk() if n.tag in ("maths", "display")]


def test_lists_and_tables_keep_their_form_and_html_stays_text():
    page = BeautifulSoup(text_page("Lab", [Markdown(HANDOUT)], Locale()), "html.parser")
    assert [item.text for item in page.select("ol li")] == ["Write forward.", "Write backward."]
    assert [cell.text for cell in page.select("td")] == ["|W|", "(n, m)"]
    assert len(page.select("h1")) == 1 and not page.select("script")
    assert [link["href"] for link in page.select("a")] == ["https://example.org/a?b=$c$"]


@pytest.mark.parametrize(
    "text",
    [
        *("$5 and $6", "from $5-$6", "5$ or 6$", "$5 or 6$", "5 $ for w_1, 6 $ for w_2"),
        *("$MY_DIR and $PATH", "2*3*4", "w*x + b*y", "f'(u)*(d-y)*x", "x**2 + y**2", "a * b * c"),
        *("w* and b*", "w_1 and w_2", "a[l](1-a)", "u < 0 and v > 1", "<b>x</b>", "a<b & c>d"),
        *("1. First", "- 1", "> 0", "# of weights", "*", "+", "---", r"C:\data", "100%"),
    ],
)
def test_plain_text_looks_as_it_was_typed(text):
    assert shown(text).text == text and not shown(text).find()


def test_so_do_the_built_in_questions():
    for entry in BANK:
        phrases = [entry.text, *entry.right, *(p for _, *pair in entry.wrong for p in pair)]
        for text in (Locale(language).text(p) for language in LANGUAGES for p in phrases):
            assert shown(text).text == text


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"$a$, $2x$, \(b\), $ c_1 $ and CO$_2$", ["a", "2x", "b", " c_1 ", "_2"]),
        (r"a 2$\times$2 matrix for $5", [r"\times"]),
        ("It costs $6 ($x$ each), or $7 if $y$.", ["x", "y"]),
        ("So\n$$\na\n- b\n= c\n$$\nand \\[d\\]", ["\na\n- b\n= c\n", "d"]),
        (r"\begin{align} a &= b \end{align}", [r"\begin{align} a &= b \end{align}"]),
        (r"$a*b*c_1 + d_1$ and $\text{if $x$}$", ["a*b*c_1 + d_1", r"\text{if $x$}"]),
        ("`$a$`, \\$b\\$\n\n```\n$c$\n```\n\n    $d$", []),
    ],
)
def test_formulas_are_found(text, found):
    assert formulas(text) == found


PIECES = [
    "<script>",
    "<img src=x onerror=a>",
    "$",
    "$$",
    r"\text{",
    "}",
    "{",
    r"\href{a}",
    '"',
    "&#60;",
]
PIECES += [
    "[a](",
    "javascript:b",
    ")",
    "![",
    "](",
    "\n",
    "\n\n",
    "`",
    "*",
    r"\color{",
    "&#xE000;",
    "0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_typed_becomes_a_script_or_a_request(text):
    for element in shown(text).find_all():
        assert element.name not in ("script", "img", "style")
        assert not any(name.startswith("on") or name == "src" for name in element.attrs)
        assert not element.get("href", "").startswith("javascript")


def test_a_notebook_gets_what_jupyter_reads_the_same_way():
    source = "**A** \\(\\bm x\\) $5 <b> 2*3*4 ![n](<a b.png>) `<i> $`\n\n    <u> $"
    assert for_a_notebook(source, {"a b.png": "data:image/png;base64,AA=="}) == (
        "**A** $\\boldsymbol x$ <span>&#36;</span>5 &lt;b> 2\\*3\\*4 "
        "![n](data:image/png;base64,AA==) `<i> $`\n\n    <u> $"
    )
