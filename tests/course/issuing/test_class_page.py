import json
import re
import zlib
from base64 import b64decode
from pathlib import Path

import pytest
from classroom import MIXED, issue, put, text
from PIL import Image

POLICY = 'instructions = "Work **alone**. <script>"\ndue = 2027-03-05\n'


def sealed(folder="issued"):
    return json.loads(re.search(r"SEALED = (.*);", text(f"{folder}/handouts/class.html"))[1])


def test_the_page_for_300_is_small_and_lists_nobody(kit):
    issue(kit, "student,name\n" + "".join(f"2027-{n:04},Sim Number{n}\n" for n in range(300)))
    page, sheets = text("issued/handouts/class.html"), sealed()
    assert len(page.encode()) < 2_000_000
    assert "2027-" not in page and "Sim " not in page
    assert len(sheets) == 300 and list(sheets) == sorted(sheets)
    with pytest.raises(zlib.error):
        zlib.decompress(b64decode(min(sheets.values()).split()[1]))


def test_two_weeks_pages_cannot_be_matched_up(kit):
    put({"roster.csv": "student\ns001\n"})
    for out in "issued", "other":
        kit("issue", "hand-backprop", "--roster", "roster.csv", "--out", out)
    assert sealed().keys().isdisjoint(sealed("other"))


def test_pages_give_the_instructions_and_nobody_elses_extension(kit):
    put({"own.toml": f"{POLICY}{MIXED}[extensions]\ns002 = 2027-03-09\n"})
    issue(kit, 2, "own.toml")
    for name, day in {"class": "05", "s001": "05", "s002": "09"}.items():
        page = text(f"issued/handouts/{name}.html")
        assert re.findall(r"2027-03-(\d\d)", page) == [day]
        assert "<strong>alone</strong>. &lt;script&gt;" in page
        assert "code_backprop.py" in page


def test_a_page_for_code_alone_asks_for_no_id(kit):
    put({"own.toml": f'{POLICY}[[problems]]\ncode = "code-backprop"\n'})
    issue(kit, 2, "own.toml")
    page = text("issued/handouts/class.html")
    assert "code_backprop.ipynb" in page and "2027-03-05" in page and "<form" not in page
    assert not Path("issued/paper-answers.csv").exists()


def test_for_code_alone_the_page_is_to_be_posted_only_if_it_has_news(kit):
    put(
        {
            "roster.csv": "student\ns001\n",
            "own.toml": f'{POLICY}[[problems]]\ncode = "code-backprop"',
        }
    )
    for out, (assignment, has_news) in enumerate(
        {"code-backprop": False, "own.toml": True}.items()
    ):
        told = kit("issue", assignment, "--roster=roster.csv", f"--out={out}").output
        assert "code_backprop.py" in told and ("class.html" in told) == has_news


def test_the_images_on_the_page_do_not_tell_which_option_was_written_first(kit):
    def images_on_page(colours):
        options = "".join(
            f'{{text = "![A colour]({colour}.png)", right = {str(not n).lower()}}}, '
            for n, colour in enumerate(colours)
        )
        question = f'[[problems.options.questions]]\ntext = "Which?"\noptions = [{options}]'
        put({"own.toml": f'[[problems]]\nkind = "concept"\n{question}'})
        kit("issue", "own.toml", "--roster=roster.csv", f"--out={colours[0]}")
        return re.search(r"IMAGES = (.*);", text(f"{colours[0]}/handouts/class.html"))[1]

    put({"roster.csv": "student\ns001\n"})
    for colour in "red", "green", "blue":
        Image.new("RGB", (9, 9), colour).save(f"{colour}.png")
    listed = images_on_page(["red", "green", "blue"])
    assert len(json.loads(listed)) == 3 and listed == images_on_page(["blue", "red", "green"])
