import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image, ImageDraw, ImageFont

from backprop_kit.grader.demo.handwriting import Hand
from backprop_kit.grader.demo.strokes import GLYPHS
from backprop_kit.grader.exercises.catalogue import draw
from backprop_kit.grader.exercises.paper import Paper
from backprop_kit.grader.scans.finding.pages import SCALE, Page
from backprop_kit.grader.scans.finding.simulated import printed
from backprop_kit.grader.scans.reading import reasons, recogniser
from backprop_kit.grader.scans.reading.line import WrittenLine
from backprop_kit.grader.scans.reading.own_digits import OwnDigits
from backprop_kit.grader.scans.reading.page import read_inks
from backprop_kit.grader.scans.setting import set_paper

HAND = Hand(GLYPHS)


class Sheet:
    """The printed page that has the most boxes of one form."""

    def __init__(self, printing, pdf, form):
        pages = [box.page for box in printing.boxes if box.form == form]
        self.printing, self.number = printing, max(sorted(set(pages)), key=pages.count)
        self.blank = list(printed(pdf, 72 * SCALE))[self.number - 1]
        self.boxes = [box for box in printing.boxes_on(self.number) if box.form == form]

    def read(self, strokes=(), hand=HAND, image=None, **more):
        """The inks, from a scan that is blurred, grainy, dusty and a point out of place."""
        rng = np.random.default_rng(0)
        image = hand.inked(self.blank if image is None else image, strokes, SCALE)
        image = cv2.GaussianBlur(np.roll(image, (2, -2), (0, 1)), (0, 0), 0.8)
        image = cv2.subtract(image, rng.integers(0, 12, image.shape, np.uint8))
        image.flat[rng.integers(0, image.size, 300)] = 0
        page = Page(self.printing, self.number, image, self.blank, **more)
        inks = dict(zip(page.boxes, read_inks(page), strict=True))
        return [inks[box] for box in self.boxes]


@pytest.fixture(scope="module")
def paper():
    variant = Paper.of([draw(kind, 1) for kind in ("concept", "derive", "backprop")])
    return set_paper(variant, "s1", "", [], "a4", "secret")


@pytest.fixture(scope="module")
def numbers(paper):
    return Sheet(*paper, "number")


@pytest.fixture(scope="module")
def options(paper):
    return Sheet(*paper, "choice")


def writing(box, text, hand=HAND, by=(0, 0)):
    strokes = hand.strokes(box, text, np.random.default_rng(0))
    return [stroke + by for stroke in strokes]


def likeliest(ink):
    return max(ink.spellings, key=ink.spellings.get)


def zigzag(strokes, turns, swing):
    """A stroke from one end of these to the other, which swings by a share of their height."""
    points = np.vstack(strokes)
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    heights = (top + bottom) / 2 + swing * (bottom - top) / 2 * (-1) ** np.arange(turns)
    return np.column_stack([np.linspace(left - 2, right + 2, turns), heights])


@pytest.mark.parametrize("form", ["number", "choice", "formula"])
def test_print_and_dust_are_not_ink(paper, form):
    inks = Sheet(*paper, form).read()
    found = {(ink.shape, ink.doubt, ink.writing_nearby, ink.washed_out) for ink in inks}
    assert found == {("empty", "", False, False)}


@pytest.mark.parametrize(
    "hand",
    [
        replace(HAND, height=9, pen=0.8, gap=0.3),
        replace(HAND, height=20, pen=1.8, slant=0.35, point=","),
        replace(HAND, slant=-0.15, leading_zero=False, darkness=0.55),
    ],
)
def test_numbers_are_read_in_any_hand(numbers, hand):
    texts = ["-0.0406", "0.6803", "12.5", "-1", "0", "1.1177", "0.25", "-0.998765"]
    strokes = [s for b, t in zip(numbers.boxes, texts, strict=False) for s in writing(b, t, hand)]
    inks = numbers.read(strokes, hand)[: len(texts)]
    assert [(likeliest(ink), ink.doubt) for ink in inks] == [(text, "") for text in texts]


def test_digits_that_owe_nothing_to_the_simulated_hand_are_read(numbers):
    image, texts = Image.fromarray(numbers.blank.copy()), ["-0,4821", "3.07", "-.59", "+2"]
    for box, text in zip(numbers.boxes, texts, strict=False):
        at = (box.x + 2) * SCALE, (box.y + box.height - 3) * SCALE
        ImageDraw.Draw(image).text(at, text, 50, ImageFont.load_default(48), "ls")
    inks = numbers.read(image=np.array(image))[: len(texts)]
    assert [float(likeliest(ink)) for ink in inks] == [-0.4821, 3.07, -0.59, 2]


@pytest.mark.parametrize(("turns", "swing"), [(2, 0), (2, 1), (7, 0.4), (20, 0.9)])
def test_what_is_crossed_out_is_never_clear(numbers, turns, swing):
    texts = ["-0.0406", "0.68", "0"]
    written = [writing(box, text) for box, text in zip(numbers.boxes, texts, strict=False)]
    inks = numbers.read([s for own in written for s in (*own, zigzag(own, turns, swing))])
    assert all(ink.doubt or max(ink.spellings.values()) < 0.5 for ink in inks[: len(texts)])


@pytest.mark.parametrize("slant", [35, 55, -45])
def test_a_slash_through_a_lone_or_last_digit_is_seen(numbers, slant):
    texts, strokes = ["0", "1", "-2", "0.5", "0.6803", "-0.0406", "1.9"], []
    half = 10 * np.array([np.cos(np.radians(slant)), -np.sin(np.radians(slant))])
    for box, text in zip(numbers.boxes, texts, strict=False):
        own = writing(box, text)
        points = np.vstack(own)
        last = points[points[:, 0] > points[:, 0].max() - 0.6 * HAND.height]
        middle = (last.min(axis=0) + last.max(axis=0)) / 2
        strokes += [*own, np.array([middle - half, middle + half])]
    inks = numbers.read(strokes)
    assert [text for text, ink in zip(texts, inks, strict=False) if not ink.doubt] == []


def test_a_digit_is_more_like_its_writers_others_than_like_another_digit(numbers):
    texts = ["01234", "56789", "43210", "98765"]
    sizes = [replace(HAND, height=height) for height in (12, 12, 16, 16)]
    strokes = [
        s for b, t, h in zip(numbers.boxes, texts, sizes, strict=False) for s in writing(b, t, h)
    ]
    inks = {ink.name: ink for ink in numbers.read(strokes)[:4]}
    digits = OwnDigits(inks, dict(zip(inks, texts, strict=True)))
    ink = replace(inks[numbers.boxes[2].name], spellings={"43276": 0.99})
    assert likeliest(digits.weighed(ink)) == "43210"


def test_the_correction_is_offered_for_what_is_crossed_out(numbers):
    ink = numbers.read(writing(numbers.boxes[0], "~0.12~0.34"))[0]
    assert (likeliest(ink), ink.doubt) == ("0.34", reasons.CROSSED_OUT)


def test_ink_outside_a_box_is_seen(numbers):
    over, beside, minus = numbers.boxes[0], numbers.boxes[3], numbers.boxes[6]
    dash = np.array([[-9, 14], [-3, 14]]) + np.array([minus.x, minus.y])
    strokes = [*writing(over, "0.6803", by=(0, -14)), *writing(beside, "0.6803", by=(-330, 0))]
    inks = numbers.read([*strokes, *writing(minus, "0.6803"), dash])
    assert inks[0].doubt == inks[6].doubt == reasons.OUTSIDE
    assert (inks[3].shape, inks[3].writing_nearby) == ("empty", True)


def test_a_minus_that_only_the_model_sees_is_not_believed(numbers, monkeypatch):
    monkeypatch.setattr(recogniser, "_decoded", lambda frames: {"-0.2": 1.0})
    chances = numbers.read(writing(numbers.boxes[0], "0.2"))[0].spellings
    assert chances["-0.2"] == chances["0.2"] < 0.5


def test_a_bar_inside_a_zero_is_no_minus():
    picture = np.zeros((80, 160), np.uint8)
    cv2.ellipse(picture, (70, 40), (24, 25), 0, 0, 360, 255, 3)
    outside, inside = (cv2.line(picture.copy(), (x, 40), (x + 16, 40), 255, 3) for x in (18, 58))
    assert (WrittenLine.of(outside).minus, WrittenLine.of(inside).minus) == (True, False)


def test_faint_pencil_is_neither_empty_nor_trusted(numbers):
    ink = numbers.read(writing(numbers.boxes[0], "1"), replace(HAND, darkness=0.15))[0]
    assert ink.doubt == reasons.FAINT


@pytest.mark.parametrize("threshold", [128, 200, 245])
def test_a_black_and_white_scan_never_shows_that_a_box_is_empty(numbers, options, threshold):
    for sheet in (numbers, options):  # with faint rules, and with none
        image = np.where(sheet.blank < threshold, np.uint8(0), np.uint8(255))
        assert read_inks(Page(sheet.printing, sheet.number, image, sheet.blank))[0].washed_out


def test_a_grey_photocopy_that_has_lost_its_rules_may_have_lost_pencil(numbers):
    assert numbers.read(image=np.where(numbers.blank < 128, numbers.blank, 255))[0].washed_out


def test_a_box_that_was_not_seen_is_doubtful(numbers):
    assert numbers.read(unseen=frozenset(numbers.boxes[:1]))[0].doubt == reasons.UNSEEN


def test_a_scanners_streak_is_no_digit(numbers):
    box = numbers.boxes[0]
    streak = np.array([[box.x + 95, 0], [box.x + 90, numbers.printing.height]])
    first, second, *_ = numbers.read([*writing(box, "0.25"), streak], replace(HAND, darkness=0.6))
    assert (likeliest(first), first.doubt) == ("0.25", "")
    assert (second.shape, second.doubt) == ("empty", reasons.STREAK)


@pytest.mark.parametrize(("way", "shape"), [("tick", "tick"), ("cross", "tick"), ("fill", "fill")])
def test_an_option_is_marked_in_any_way(options, way, shape):
    box = options.boxes[1]
    inks = options.read(writing(box, box.option, replace(HAND, tick=way)))[:3]
    assert [(ink.shape, ink.doubt) for ink in inks] == [("empty", ""), (shape, ""), ("empty", "")]


def test_a_cancelled_tick_is_doubtful(options):
    boxes = options.boxes[::4][:3]
    lined, scribbled, struck = (writing(box, box.option) for box in boxes)
    through = np.array([[-8, 6], [120, 7]]) + np.array([boxes[2].x, boxes[2].y])
    strokes = [*lined, zigzag(lined, 2, 0), *scribbled, zigzag(scribbled, 6, 1), *struck, through]
    assert all(ink.doubt for ink in options.read(strokes)[::4][:3])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(3))
def test_no_scrawl_is_taken_for_an_empty_box(numbers, seed):
    rng, strokes = np.random.default_rng(seed), []
    for box in numbers.boxes:
        middle = np.array([box.x + box.width / 2, box.y + box.height / 2])
        reach = rng.choice([0, 2, 45]), rng.choice([0, 2, 12])
        strokes.append(middle + np.array([[0, 0], rng.permutation([5, 0])]))
        strokes += list(middle + rng.uniform(-1, 1, (rng.choice([1, 9]), 3, 2)) * reach)
    inks = numbers.read(strokes, replace(HAND, pen=[0.5, 2, 9][seed]))
    assert all(ink.shape == "writing" and sum(ink.spellings.values()) < 1.01 for ink in inks)
