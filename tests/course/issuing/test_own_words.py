import base64
import io
import json
import re
import shutil
from importlib.resources import files
from pathlib import Path

import pypdfium2
import pytest
from bs4 import BeautifulSoup
from classroom import grade, issue, override, put, scores, solved, text
from own_course import ESSAY, OWN, noise, put_own
from PIL import Image

from backprop_kit.grader.files.images import data_uri, illustration
from backprop_kit.grader.trace.answers import write_answers


def pictures(path):
    page = BeautifulSoup(text(path), "html.parser")
    data = {img["alt"]: base64.b64decode(img["src"].split(",")[1]) for img in page.select("img")}
    return {alt: Image.open(io.BytesIO(content)) for alt, content in data.items()}


def test_a_week_in_an_instructors_own_words(kit):
    issue(kit, 2, put_own())
    assert (
        kit(
            "issue", "course/own.toml", "--roster=roster.csv", "--out=issued", "--format=pdf"
        ).exit_code
        == 0
    )
    shutil.rmtree("course")
    sheet = pictures("issued/handouts/s001.html")
    assert sheet["A net"].tobytes() == Image.open(io.BytesIO(noise(1))).tobytes()
    assert sheet.keys() == {"A logo", "A net"} and sheet["A logo"].getpixel((9, 9)) == (0, 0, 255)
    for path in Path("issued/handouts").glob("*.html"):
        assert "Quarterly" not in text(path) and "alert(" not in text(path)
    paper = pypdfium2.PdfDocument("issued/handouts/s001.pdf")
    printed = "".join(page.get_textpage().get_text_bounded() for page in paper)
    assert "$5 and $6" in printed and "<b>no</b>" in printed and "\\" not in printed
    assert "Quarterly" not in printed
    assert (120, 80) in [o.get_px_size() for page in paper for o in page.get_objects([3])]

    right = solved(kit, "s001", "p1")
    put({"s001.txt": write_answers({"p2_answer": ESSAY}) + right, "s002.txt": "p1_q1 = 4"}, "in")
    assert scores(grade(kit)) == {"s001": "needs-review", "s002": "needs-review"}
    override("s001,p2_answer,5", "s002,p2,0")
    assert scores(grade(kit)) == {"s001": "9", "s002": "0"}
    assert "A net" in pictures("results/feedback/s001.html")
    first, second = (
        BeautifulSoup(text(f"results/feedback/s00{n}.html"), "html.parser") for n in "12"
    )
    assert first.select_one(".written .answer").text == ESSAY and "Quarterly" not in first.text
    assert "Look at δ⊙a." in [p.text for c in second.select(".comment") for p in c.select("p")][1]


def test_an_image_is_kept_once_however_large_the_class(kit):
    put_own()
    put({"course/figures/net.png": noise(1, (400, 300))})
    issue(kit, 12, "course/own.toml")
    assert data_uri(noise(2)) not in text("issued/handouts/class.html")  # the model answer's
    size = len(noise(1, (400, 300)))
    assert size < len(text("issued/handouts/class.html")) < 2 * size
    assert sum(path.stat().st_size for path in Path("issued/key").iterdir()) < 2 * size


def test_an_image_and_a_model_answer_may_be_mended_after_issuing(kit):
    issue(kit, 1, put_own())
    code = re.search(r"Variant \w+", text("issued/handouts/s001.html"))[0]
    put(
        {"own.toml": OWN.replace("Quarterly", "So 2"), "figures/net.png": noise(3, (50, 50))},
        "course",
    )
    issue(kit, 1, "course/own.toml")
    assert pictures("issued/handouts/s001.html")["A net"].size == (50, 50)
    assert code in text("issued/handouts/s001.html") and "So 2" in text("issued/key/s001.toml")
    assert "base64" not in text("issued/key/s001.toml")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (r"\odot", r"\odott", r"problems[1]: questions[1].options[1].why: cannot set the formula"),
        (r"\hat{y}", r"\hat{y", "instructions: cannot set the formula `\\hat{y = W"),
        (r"\frac14", r"\frac1", "problems[2]: answer: cannot set"),
        ('"That is a matrix."', r'"$\beta$"', r"options[4].why: \beta has lost its backslash"),
        ('"That is a matrix."', r'"$x \times y$"', r"\times has lost its backslash"),
        (r"\top x$", r"\top x", "has no closing $"),
        ("logo.svg", "lost.png", "lost.png: there is no such file"),
        ("logo.svg", "own.toml", "is no image"),
        ("logo.svg", "my logo.svg", "put a name with spaces in < >"),
        ("logo.svg", "https://example.org/a.png", "pages work offline"),
    ],
)
def test_a_fault_is_told_with_its_place_and_nothing_is_written(kit, old, new, said):
    put({"roster.csv": "student\ns1"})
    run = kit("issue", put_own(OWN.replace(old, new)), "--roster=roster.csv", "--out=issued")
    assert run.exit_code == 2 and said in run.output and not Path("issued").exists()


def test_a_code_handout_has_its_maths_and_images(kit):
    shutil.copytree(files("backprop_kit.assignments") / "code-perceptron", "lab")
    Path("lab/handout.py").unlink()
    put({"lab/handout.md": r"Find $\nabla J$. ![A net](../net.png)", "net.png": noise(1)})
    issue(kit, 1, "lab")
    assert pictures("issued/handouts/lab.html")["A net"].size == (120, 80)
    assert "∇</mi>" in text("issued/handouts/lab.html")
    cell = json.loads(text("issued/handouts/lab.ipynb"))["cells"][0]["source"]
    assert r"$\nabla J$. ![A net](data:image/png;base64," in cell


def test_a_photograph_is_turned_scaled_and_loses_its_record():
    record = Image.Exif()
    record.update({0x0112: 6, 0x010F: "CameraMaker"})
    Image.new("RGB", (4000, 3000)).save(file := io.BytesIO(), "jpeg", exif=record)
    kept = illustration(data_uri(file.getvalue()))
    assert (
        Image.open(io.BytesIO(kept.data)).size == (1200, 1600) and b"CameraMaker" not in kept.data
    )
    assert illustration(data_uri(noise(1, (600, 300), dpi=(288, 288)))).width == 200


def test_an_svg_file_cannot_show_another_file(tmp_path):
    Image.new("RGB", (9, 9), "red").save(tmp_path / "private.png")
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">
    <image width="9" height="9" href="{tmp_path / "private.png"}"/></svg>"""
    with pytest.raises(ValueError, match="cannot be drawn"):
        data_uri(svg.encode())
