from backprop_kit.grader.render.html import text_page
from backprop_kit.grader.text.blocks import Markdown
from backprop_kit.grader.text.markdown import markdown
from backprop_kit.grader.text.translation import Locale

HANDOUT = """# Tasks

1. Write `forward`.
2. Write **backward**.

| name | shape |
|---|---|
| W | (n, m) |

<script>alert(1)</script> [run](javascript:alert(1))
"""


def test_lists_and_tables_keep_their_form_and_html_stays_text():
    page = text_page("Lab", [Markdown(HANDOUT)], Locale())
    assert "<ol>\n<li>Write <code>forward</code>.</li>\n<li>Write <strong>backward" in page
    assert "<td>(n, m)</td>" in page
    assert page.count("<h1") == 1
    assert "<script>alert" not in page
    assert 'href="javascript' not in page


def test_a_notebook_gets_the_handout_as_it_was_written():
    assert markdown("Lab", [Markdown(HANDOUT)], Locale()) == f"# Lab\n\n{HANDOUT.strip()}"
