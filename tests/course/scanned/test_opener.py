"""Small PDFs that would take all of a computer's memory or time."""

import multiprocessing
import zlib
from contextlib import closing
from io import BytesIO

import pypdfium2
import pytest
from scanned_pages import pdf_of

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.scanned import opener

HALF_BLACK = pdf_of(b"/Contents 4 0 R", (b"", b"0 0 595 421 re f"))
GREY = b"/Subtype/Image/ColorSpace/DeviceGray/BitsPerComponent 8/Width %d/Height %d"


def inflating(byte, megabytes):
    return zlib.compress(byte * megabytes * 10**6, 1)


def huge_content():
    return pdf_of(b"/Contents[%s]" % (b"4 0 R " * 50), (b"/Filter/FlateDecode", inflating(b" ", 9)))


def huge_mask():
    return pdf_of(
        b"/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>",
        (b"", b"595 0 0 842 0 0 cm /I Do"),
        (GREY % (1, 1) + b"/SMask 6 0 R", b"\0"),
        (GREY % (20_000, 20_000) + b"/Filter/FlateDecode", inflating(b"\xff", 9)),
    )


def endless_drawing():
    return pdf_of(b"/Contents 4 0 R", (b"", b"0 0 m 595 842 l 0 842 l 595 0 l f " * 20_000))


def joined(*pdfs):
    document, file = pypdfium2.PdfDocument.new(), BytesIO()
    for pdf in pdfs:
        document.import_pages(pypdfium2.PdfDocument(pdf))
    document.save(file)
    return file.getvalue()


@pytest.fixture
def scans():
    with closing(opener.ScanOpener()) as scans:
        yield scans


@pytest.mark.parametrize(
    ("page", "limit", "value", "words"),
    [
        (huge_content, "MOST_MEGABYTES", 60, "over 60 MB"),
        (huge_mask, "MOST_MEGABYTES", 60, "over 60 MB"),
        (endless_drawing, "MOST_SECONDS", 0.5, "over 0.5 seconds"),
    ],
)
def test_a_page_past_a_limit_costs_only_itself(scans, monkeypatch, page, limit, value, words):
    monkeypatch.setattr(opener, limit, value)
    stack = joined(HALF_BLACK, page(), HALF_BLACK)
    assert scans.count(stack) == 3
    with pytest.raises(KitError, match=words):
        scans.picture(stack, 1)
    assert [round(scans.picture(stack, n).mean() / 255, 2) for n in (2, 0)] == [0.5, 0.5]


def test_a_file_of_such_pages_is_given_up_and_the_next_is_read(scans, monkeypatch):
    monkeypatch.setattr(opener, "MOST_SECONDS", 0.02)
    stack = joined(*[endless_drawing()] * 6)
    for index, words in enumerate(["seconds"] * 5 + ["follows 5 pages"]):
        with pytest.raises(KitError, match=words):
            scans.picture(stack, index)
    monkeypatch.undo()
    assert scans.count(HALF_BLACK) == 1


def test_a_decoder_that_died_between_pages_is_replaced(scans):
    others = set(multiprocessing.active_children())
    scans.count(HALF_BLACK)
    (decoder,) = set(multiprocessing.active_children()) - others
    decoder.kill()
    decoder.join()
    assert scans.count(HALF_BLACK) == 1
