import base64
import io
import json

import pytest
from classroom import workbook, zipped
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.files.archives import Upload
from backprop_kit.grader.web.review.viewing import contents_of, picture_of


def picture(kind, size=(300, 200), **options):
    Image.linear_gradient("L").resize(size).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


PNG = base64.b64encode(picture("PNG")).decode()
CELL = {"cell_type": "markdown", "source": "My work", "attachments": {"a": {"image/png": PNG}}}
TWO_PAGES = picture("PDF", save_all=True, append_images=[Image.new("L", (300, 200))])


@pytest.mark.parametrize(
    ("name", "data", "words", "pictures"),
    [
        ("photo.txt", picture("JPEG"), "", 1),
        ("work.pdf", TWO_PAGES, "", 2),
        ("work.odt", zipped({"Pictures/1.png": picture("PNG")}), "", 1),
        ("work.ipynb", json.dumps({"cells": [CELL]}).encode(), "My work", 1),
        ("work.html", f'<p>My work<img src="data:image/png;base64,{PNG}">'.encode(), "My work", 1),
        ("work.xlsx", workbook([["e1", 0.25]]), "e1\t0.25", 0),
        ("work.svg", b"<svg onload='alert(1)'/>", "<svg onload=", 0),
        ("broken.ipynb", b'{"cells": [{"source": "My work', "My work", 0),
        ("work.txt", "δ = 0,5".encode("utf-16"), "δ = 0,5", 0),
        ("notes.txt", b"see %PDF-1.4, My work", "My work", 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_shows_its_text_and_its_pictures(name, data, words, pictures):
    upload = Upload(name, data)
    found = contents_of(upload, "en")
    assert words in found.text and bool(words) == bool(found.text) and PNG not in found.text
    assert found.pictures == pictures
    for n in range(pictures):
        upright, turned = (Image.open(io.BytesIO(picture_of(upload, n, t))) for t in (0, 1))
        assert upright.format == "JPEG" and upright.width > upright.height
        assert turned.size == upright.size[::-1]
    with pytest.raises(KitError):
        picture_of(upload, pictures, 0)


@settings(max_examples=60)
@given(
    st.sampled_from([b"", b"PK\3\4", b"%PDF-", b"{\\rtf", b"<", b"{", picture("PNG")[:60]]),
    st.binary(max_size=60),
    st.sampled_from(["docx", "ipynb", "html", "pdf", "txt"]),
)
def test_a_damaged_file_shows_something_or_says_why_not(start, rest, suffix):
    found = contents_of(Upload(f"work.{suffix}", start + rest), "en")
    assert found.text or found.pictures or found.note
