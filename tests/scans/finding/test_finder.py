"""Pages are found whatever was done to them, or reported; never read at the wrong place."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scanned_pages import errors, side_by_side, without_corners

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.exercises.catalogue import draw, parse_exercise
from backprop_kit.grader.scans.finding.finder import pages_in
from backprop_kit.grader.scans.finding.pages import SCALE, LostPage, crop
from backprop_kit.grader.scans.finding.simulated import photographed, printed, scanned
from backprop_kit.grader.scans.printing import Box, Printings
from backprop_kit.grader.scans.setting import set_paper

PIXELS = 150 / 72  # to a point
TRUE_TO = 1.5  # points


def fullest(sat):
    """The number of the page with the longest column of boxes, and a copy of it."""
    number = max(range(1, sat.printing.pages + 1), key=lambda n: len(column(sat, n)))
    return number, sat.pages[number - 1].copy()


def column(sat, number):
    return [box for box in sat.printing.boxes_on(number) if box.width > 100]


def around(box, margin=0):
    top, bottom = (round(y * PIXELS) for y in (box.y - margin, box.y + box.height + margin))
    left, right = (round(x * PIXELS) for x in (box.x - margin, box.x + box.width + margin))
    return np.s_[top:bottom, left:right]


@pytest.mark.parametrize("device", [scanned, photographed])
def test_every_page_is_found_and_every_box_is_in_its_place(sat, device):
    rng = np.random.default_rng(1)
    for number, sheet in enumerate(sat.pages, 1):
        (page,) = pages_in(device(sheet, rng), sat.printings)
        assert (page.printing, page.number, page.unseen) == (sat.printing, number, frozenset())
        assert max(errors(page), default=0) < TRUE_TO
        assert page.image.shape == page.blank.shape and np.median(page.image) > 245


@pytest.mark.parametrize(
    ("device", "lost"),
    [(photographed, [0]), (photographed, [0, 1]), (photographed, [1, 2]), (scanned, [0, 1, 2])],
)
def test_a_page_is_found_with_corners_torn_off(sat, device, lost):
    number, sheet = fullest(sat)
    picture = device(without_corners(sheet, lost), np.random.default_rng(2))
    (page,) = pages_in(picture, sat.printings)
    assert page.number == number and not page.unseen and max(errors(page)) < TRUE_TO


def test_two_pages_in_one_photo_and_a_mirrored_one_are_found(sat):
    photo = photographed(
        side_by_side([sat.pages[0], sat.pages[2][:, ::-1]]), np.random.default_rng(3)
    )
    pages = pages_in(photo, sat.printings)
    assert [page.number for page in pages] == [1, 3]
    assert all(max(errors(page)) < TRUE_TO for page in pages)


def test_a_box_that_is_partly_covered_is_unseen_and_the_others_are_read(sat):
    number, sheet = fullest(sat)
    glared, under_a_thumb, *_ = column(sat, number)[::3]
    sheet[around(glared, 2)][:30] = 255
    sheet[around(under_a_thumb, 4)][:, 130:] = 170
    (page,) = pages_in(scanned(sheet, np.random.default_rng(4)), sat.printings)
    assert page.unseen == {glared, under_a_thumb}


def test_a_box_that_is_blacked_out_or_in_faint_pencil_stays_so(sat):
    number, sheet = fullest(sat)
    black, faint, *_ = column(sat, number)[::3]
    sheet[around(black, -2)] = 30
    sheet[around(faint, -10)] = 200
    (page,) = pages_in((sheet * 0.6).astype(np.uint8), sat.printings)
    assert np.median(crop(page.image, black)) < 110
    assert 190 < np.median(crop(page.image, faint, -11)) < 210


@settings(max_examples=10)
@given(st.integers(200, 1400), st.integers(8, 200), st.sets(st.integers(0, 3), max_size=3))
def test_a_folded_or_slipped_page_is_never_read_at_the_wrong_place(sat, row, hidden, lost):
    number, sheet = fullest(sat)
    sheet = np.delete(without_corners(sheet, lost), np.s_[row : row + hidden], axis=0)
    (page,) = pages_in(sheet, sat.printings)
    assert page.number == number
    if isinstance(page, LostPage):
        assert (page.loss, page.printing) == ("misaligned", sat.printing)
    else:
        assert max(errors(page)) < 2 * TRUE_TO


@pytest.mark.parametrize("rows", [1, -1])
def test_a_column_of_boxes_that_has_slipped_by_whole_rows_is_not_read(sat, rows):
    number, sheet = fullest(sat)
    pitch = min(np.diff([box.y for box in column(sat, number)]))
    sheet[150:-150, 900:] = np.roll(sheet[150:-150, 900:], round(rows * pitch * PIXELS), axis=0)
    (page,) = pages_in(sheet, sat.printings)
    assert page.loss == "misaligned"


def test_a_page_that_is_one_box_full_of_writing_is_found(tmp_path):
    essay = parse_exercise({"kind": "open", "text": "Why?", "lines": 25}, "test")
    printing, pdf = set_paper(essay, "s1", "", [], "a4", "secret")
    Printings(tmp_path).add(printing, pdf)
    (box,) = printing.boxes
    sheet = list(printed(pdf, 150))[box.page - 1]
    for line in range(1, 26):
        start = round(box.x * PIXELS) - 4, round((box.y + line * box.height / 25) * PIXELS)
        cv2.putText(sheet, "gradients vanish, " * 4, start, cv2.FONT_HERSHEY_SIMPLEX, 1.2, 30, 2)
    for device in (scanned, photographed):
        (page,) = pages_in(device(sheet, np.random.default_rng(5)), Printings(tmp_path))
        assert page.boxes == [box] and not page.unseen


@settings(max_examples=8)
@given(st.permutations(range(9)))
def test_codes_that_are_out_of_place_give_no_page(sat, places):
    sheet = np.full_like(sat.pages[0], 255)
    for corner, place in enumerate(places[:4]):
        code = np.rot90(np.rot90(sat.pages[0], corner)[:150, :150], -corner)
        sheet[place // 3 * 300 :, place % 3 * 300 :][:150, :150] = code
    assert pages_in(sheet, sat.printings)[0].loss == "misaligned"


def test_another_pages_print_between_the_codes_is_not_read(sat):
    _, sheet = fullest(sat)
    sheet[150:-150] = sat.pages[0][150:-150]
    assert pages_in(sheet, sat.printings)[0].loss == "misaligned"


@pytest.mark.parametrize("seed", range(4))
def test_a_back_is_blank_until_something_is_written_on_it(sat, seed):
    back = (255 - 0.12 * (255 - sat.pages[0][:, ::-1])).astype(np.uint8)  # the front shows through
    for y in (600, 1100):
        cv2.circle(back, (70, y), 18, 30, -1)  # punched holes
    back[:, 700] = 150  # dirt on the scanner's glass
    assert pages_in(scanned(back, np.random.default_rng(seed)), sat.printings)[0].loss == "blank"
    cv2.putText(back, "w = 0.25", (300, 900), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 120, 1, cv2.LINE_AA)
    (lost,) = pages_in(scanned(back, np.random.default_rng(seed)), sat.printings)
    assert lost.loss == "no-code" and lost.image is not None


def test_writing_that_hangs_on_the_lines_of_ruled_paper_is_not_blank(sat):
    sheet = np.full_like(sat.pages[0], 255)
    sheet[::50] = sheet[1::50] = 120
    cv2.putText(sheet, "w25", (300, 901), cv2.FONT_HERSHEY_SIMPLEX, 1, 40, 2)
    assert pages_in(sheet, sat.printings)[0].loss == "no-code"


def test_a_code_that_shows_through_is_not_a_page(sat):
    back = (255 - 0.25 * (255 - sat.pages[0][:, ::-1])).astype(np.uint8)
    assert pages_in(back, sat.printings)[0].loss == "no-code"


@pytest.mark.parametrize(
    ("secret", "loss"), [("another", "other-issue"), ("secret", "unknown-printing")]
)
def test_a_page_that_this_key_did_not_print_is_reported(sat, secret, loss):
    _, pdf = set_paper(draw("recall", 1), "s1", "", [], "a4", secret)
    assert pages_in(next(printed(pdf, 150)), sat.printings)[0].loss == loss


@pytest.mark.parametrize("shape", [(1, 1), (1, 4000), (4000, 2), (40, 30), (900, 700)])
def test_any_picture_gives_an_answer(sat, shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for picture in (noise, np.zeros(shape, np.uint8)):
        assert pages_in(picture, sat.printings)[0].loss in ("no-code", "blank")


def test_a_key_that_has_lost_its_paper_says_so(sat, tmp_path):
    printings = Printings(tmp_path)
    printings.add(sat.printing, b"")
    with pytest.raises(KitError, match="restore it from your copy"):
        pages_in(sat.pages[0], printings)


def test_a_crop_is_white_beyond_the_page():
    image = crop(np.zeros((100, 100), np.uint8), Box("a", "", "number", 1, 2, 30, 20, 8), 4)
    assert image.shape == (16 * SCALE, 28 * SCALE)
    assert (image[:, :5] == 255).all() and (image[-5:] == 255).all() and not image[:-5, 5:].any()
