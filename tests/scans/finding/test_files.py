"""Scans in every format, and files that are damaged or hostile."""

import struct
import zlib
from functools import partial
from io import BytesIO

import numpy as np
import pypdfium2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pypdfium2 import raw
from scanned_pages import errors, pdf_of

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.scans.finding.files import open_scan
from backprop_kit.grader.scans.finding.finder import pages_in
from backprop_kit.grader.scans.finding.pages import crop
from backprop_kit.grader.scans.finding.simulated import save_scan


def saved(images, format, **options):
    file = BytesIO()
    first, *rest = images
    first.save(file, format, **options, **{"save_all": True, "append_images": rest} if rest else {})
    return file.getvalue()


def found(source, sat):
    return [page for picture in pictures(source) for page in pages_in(picture, sat.printings)]


def pictures(source):
    """Each picture, or what was wrong with it."""
    with open_scan(source) as scan:
        for index in range(len(scan)):
            try:
                yield scan.picture(index)
            except KitError as error:
                yield str(error)


def pdf_with_image(side, filter, data):
    image = b"/Subtype/Image/Width %d/Height %d/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/%s"
    return pdf_of(
        b"/Contents 4 0 R/Resources<</XObject<</I 5 0 R>>>>",
        (b"", b"595 0 0 842 0 0 cm /I Do"),
        (image % (side, side, filter), data),
    )


def shades(count):
    return [Image.new("L", (60, 80), 10 * n) for n in range(count)]


@pytest.mark.parametrize("suffix", ["pdf", "tif", "jpg", "png", "heic"])
def test_every_format_is_read_whatever_its_name(sat, tmp_path, suffix):
    numbers = [3, 1] if suffix in ("pdf", "tif") else [3]
    save_scan([sat.pages[n - 1] for n in numbers], tmp_path / f"scan.{suffix}")
    pages = found((tmp_path / f"scan.{suffix}").rename(tmp_path / "scan.txt"), sat)
    assert [page.number for page in pages] == numbers
    assert all(max(errors(page)) < 1.5 for page in pages)


def test_a_picture_is_the_same_however_its_shades_are_stored():
    grey = np.random.default_rng(0).integers(0, 256, (30, 20), np.uint8)
    plain, black = Image.fromarray(grey), Image.new("L", (20, 30))
    forms = [
        saved([plain.convert("RGB")], "PNG"),
        saved([plain.convert("P")], "GIF"),
        saved([plain.convert("CMYK")], "TIFF"),
        saved([Image.fromarray(grey.astype(np.uint16) * 257)], "PNG"),
        saved([Image.merge("LA", [black, Image.fromarray(255 - grey)])], "PNG"),
    ]
    for form in forms:
        assert np.array_equal(next(pictures(form)), grey)


def test_a_picture_is_turned_as_its_file_says():
    image, exif = Image.new("L", (80, 40), 255), Image.Exif()
    image.paste(0, (0, 0, 16, 16))
    exif[0x0112] = 6  # a quarter turn clockwise
    forms = [saved([image], format, exif=exif) for format in ("JPEG", "PNG", "TIFF")]
    for mode in "L1":  # a JPEG that is taken out, and an image that is drawn
        document, file = pypdfium2.PdfDocument(saved([image.convert(mode)], "PDF")), BytesIO()
        document[0].set_rotation(90)
        document.save(file)
        forms.append(file.getvalue())
    for form in forms:
        picture = next(pictures(form))
        assert len(picture) > len(picture[0]) and picture[4, -4] < 50 < picture[4, 4]


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_pages_can_be_had_in_any_order(format):
    order = [*np.random.default_rng(0).permutation(20).tolist(), 0]
    with open_scan(saved(shades(20), format)) as scan:
        assert [round(scan.picture(n).mean() / 10) for n in order] == order


def annotated(pdf, subtype, box):
    """As on a tablet: a stroke across a box of the first page, with no appearance of its own."""
    document, file = pypdfium2.PdfDocument(pdf), BytesIO()
    page = document[0]
    y = page.get_height() - box.y - box.height / 2
    note = raw.FPDFPage_CreateAnnot(page, subtype)
    raw.FPDFAnnot_SetRect(note, raw.FS_RECTF(box.x, y + 5, box.x + box.width, y - 5))
    stroke = (raw.FS_POINTF * 2)((box.x + 2, y), (box.x + box.width - 2, y))
    raw.FPDFAnnot_AddInkStroke(note, stroke, 2)
    raw.FPDFAnnot_SetColor(note, raw.FPDFANNOT_COLORTYPE_Color, 0, 0, 200, 255)
    raw.FPDFPage_CloseAnnot(note)
    document.save(file)
    return file.getvalue()


def test_ink_from_a_tablet_is_read_and_a_note_that_cannot_be_drawn_is_reported(sat):
    box, other, *_ = sat.printing.boxes
    (page,) = pages_in(next(pictures(annotated(sat.pdf, raw.FPDF_ANNOT_INK, box))), sat.printings)
    assert crop(page.image, box, -2).min() < 100 < 240 < crop(page.image, other, -2).min()
    assert "cannot be drawn" in next(pictures(annotated(sat.pdf, raw.FPDF_ANNOT_STAMP, box)))


def test_a_damaged_page_is_refused_and_the_others_are_read(sat):
    pdf = bytearray(saved(map(Image.fromarray, sat.pages[:3]), "PDF"))
    second = pdf.index(b"\xff\xd8\xff", pdf.index(b"\xff\xd9"))
    pdf[second : second + 600] = bytes(600)
    first, lost, third = pictures(bytes(pdf))
    assert [pages_in(picture, sat.printings)[0].number for picture in (first, third)] == [1, 3]
    assert "damaged" in lost


def test_a_tiff_that_is_cut_short_gives_the_pages_that_it_has():
    for options in ({}, {"compression": "tiff_lzw"}):
        tiff = saved(shades(4), "TIFF", **options)
        first, second, *rest = pictures(tiff[: len(tiff) * 5 // 8])
        assert (first.max(), second.max()) == (0, 10) and "cut short" in rest[-1]


@pytest.mark.parametrize("bad", [1, 2])
def test_a_tiffs_other_pages_are_read_beside_a_bomb(bad):
    pages = shades(3)
    pages[bad] = Image.new("L", (77, 99))
    tiff = saved(pages, "TIFF")
    for tag, side in ((256, 77), (257, 99)):  # the width and the height
        entry = partial(struct.pack, "<HHII", tag, 4, 1)
        tiff = tiff.replace(entry(side), entry(50_000))
    results = list(pictures(tiff))
    assert "80 megapixels" in results.pop(bad)
    assert [picture.max() for picture in results] == [10 * n for n in range(3) if n != bad]


def test_a_damaged_image_in_a_pdf_is_not_a_blank_page():
    assert "damaged" in next(pictures(pdf_with_image(100, b"JPXDecode", b"rubbish")))


def test_an_image_bomb_is_refused_unopened():
    png = bytearray(saved([Image.new("1", (1, 1))], "PNG"))
    for side in (10_000, 60_000):
        png[16:24] = side.to_bytes(4) * 2
        png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
        with pytest.raises(KitError, match="80 megapixels"), open_scan(bytes(png)) as scan:
            scan.picture(0)
    bomb = pdf_with_image(40_000, b"FlateDecode", zlib.compress(bytes(10**6)))
    assert "80 megapixels" in next(pictures(bomb))


@pytest.mark.parametrize(
    "content", [b"", b"%PDF-1.7\nno more", b"u1_1 = 0.5", b"\0\0\0\x18ftypheic"]
)
def test_what_is_no_scan_is_refused(content):
    with pytest.raises(KitError, match="damaged"):
        next(pictures(content))


@settings(max_examples=60)
@given(st.sampled_from(["PDF", "TIFF", "PNG", "JPEG"]), st.floats(0, 1), st.binary(max_size=6))
def test_damage_anywhere_gives_pictures_or_a_refusal(format, where, rubbish):
    content = saved(shades(3 if format in ("PDF", "TIFF") else 1), format)
    cut = int(where * len(content))
    try:
        results = list(pictures(content[:cut] + (rubbish and rubbish + content[cut + 6 :])))
    except KitError:
        return
    assert results and all(isinstance(r, str) or (r.ndim, r.dtype) == (2, "uint8") for r in results)
