"""Readers of Moodle XML and of Canvas's QTI, which mark answers by the rules of those importers.

They share no code with the kit.
"""

import base64
import html
import io
import re
import zipfile
from decimal import ROUND_HALF_UP, Decimal
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from PIL import Image

GAP_START = re.compile(r"\{(\d*):([A-Z_]+):")
KEY = re.compile(r"-?\d+(\.\d+)?")  # neither a plus nor a Unicode minus
SEPARATORS = {"en": (",", "."), "el": (".", ","), "ru": (" ", ",")}  # of thousands and of decimals


def moodle_reads(typed, language):
    """With a point in it, a number is English; otherwise it is in the site's language."""
    thousands, decimals = SEPARATORS[language]
    if "." in typed:
        return float(typed.replace(",", ""))
    return float(typed.replace(thousands, "").replace(decimals, ".").replace(",", "."))


def canvas_reads(typed, language):
    """The browser reads an entry and writes it out again, and then the server reads that."""
    for thousands, decimals in (SEPARATORS[language], SEPARATORS["en"]):
        grouped = rf"\d{{1,3}}(?:{re.escape(thousands)}\d{{3}})+"
        if found := re.fullmatch(rf"(-?(?:{grouped}|\d*))(?:{re.escape(decimals)}(\d*))?", typed):
            number = Decimal(f"{found[1].replace(thousands, '')}.{found[2] or 0}")
            break
    else:
        return None
    thousands, decimals = SEPARATORS[language]
    kept = number.quantize(Decimal("0.0001"), ROUND_HALF_UP).normalize()
    sent = f"{kept:,f}".translate({ord(","): thousands, ord("."): decimals})
    return Decimal(sent.replace(decimals, ".").replace(thousands, ""))


class Page(HTMLParser):
    """What a browser makes of some HTML."""

    def __init__(self, source):
        super().__init__()
        self.runs, self.tags, self.images, self.tables, self.in_cell = [], set(), [], [], False
        self.feed(source)
        self.close()
        self.text = "".join(self.runs)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            self.images.append(dict(attrs)["src"])
        elif tag == "tbody":
            self.tables.append([])
        elif tag == "tr" and self.tables:
            self.tables[-1].append([])
        self.in_cell |= tag == "td"

    def handle_endtag(self, tag):
        self.in_cell &= tag != "td"
        if tag == "thead" and self.tables:
            self.tables[-1].pop()

    def handle_data(self, data):
        self.runs.append(data)
        if self.in_cell:
            self.tables[-1][-1].append(data)


class Alternative(NamedTuple):
    share: float
    answer: str
    feedback: str


class Gap(NamedTuple):
    form: str
    alternatives: list[Alternative]
    weight: int

    def respond(self, typed, language="en"):
        """The score and the feedback. The first match wins; a choice is made by its words."""
        for share, answer, feedback in self.alternatives:
            if self.form != "NUMERICAL":
                hit = Page(answer).text == typed
            elif not (hit := answer == "*"):
                key, tolerance = answer.split(":")
                hit = abs(moodle_reads(typed, language) - float(key)) <= float(tolerance) + 1e-14
            if hit:
                return share, Page(feedback).text
        raise AssertionError(f"{typed} is no option")

    def tick(self, places):
        """The score of a MULTIRESPONSE, whose right options share 100% between them."""
        shares = [share for share, _, _ in self.alternatives]
        total = sum(share for share in shares if share > 0)
        return max(0, sum(shares[n] / total if shares[n] > 0 else shares[n] for n in places))

    @property
    def width(self):
        return max(len(answer.split(":")[0]) for _, answer, _ in self.alternatives)


class Cloze(NamedTuple):
    name: str
    page: Page  # with {#1}, {#2} and so on for the gaps
    gaps: list[Gap]
    solution: Page


def _alternative(text):
    weight = re.match(r"=|%(-?\d+)%|", text)
    answer, *feedback = re.split(r"(?<![\\&])(?<!&amp;)#", text[weight.end() :], maxsplit=1)
    share = 1 if weight[0] == "=" else int(weight[1] or 0) / 100
    assert answer.strip()
    return Alternative(share, html.unescape(answer), html.unescape("".join(feedback)))


def _take_gaps(text):
    gaps = []
    while start := GAP_START.search(text):
        end = re.compile(r"(?<!\\)\}").search(text, start.end())
        alternatives = list(map(_alternative, text[start.end() : end.start()].split("~")))
        gap = Gap(start[2], alternatives, int(start[1] or 1))
        if gap.form != "MULTIRESPONSE":
            assert gap.form in ("NUMERICAL", "MULTICHOICE", "MULTICHOICE_V")
            assert [share for share, _, _ in gap.alternatives if share] == [1]
        for _, answer, _ in gap.alternatives if gap.form == "NUMERICAL" else ():
            assert answer == "*" or all(map(KEY.fullmatch, answer.split(":"))), answer
        gaps.append(gap)
        text = f"{text[: start.start()]}{{#{len(gaps)}}}{text[end.end() :]}"
    return text, gaps


def _with_pictures(page, node):
    files = {f"@@PLUGINFILE@@/{f.get('name')}": f.text for f in node.findall("file")}
    assert set(page.images) == set(files)
    for name, content in files.items():
        _opened(name, base64.b64decode(content))
    return page


def _opened(name, data):
    return (
        ElementTree.fromstring(data)
        if name.endswith(("svg", "xml"))
        else Image.open(io.BytesIO(data))
    )


def read_moodle(path):
    """The questions of each category."""
    bank = {}
    for node in ElementTree.parse(path).getroot():
        if node.get("type") == "category":
            category = bank.setdefault(node.findtext("category/text"), [])
            continue
        if node.get("type") == "description":
            shown = node.find("questiontext")
            category.append(_with_pictures(Page(shown.findtext("text")), shown))
            continue
        assert node.get("type") in ("cloze", "essay")
        asked, solved = node.find("questiontext"), node.find("generalfeedback")
        text, gaps = _take_gaps(asked.findtext("text"))
        assert bool(gaps) == (node.get("type") == "cloze")
        solution = _with_pictures(Page(solved.findtext("text")), solved)
        page = _with_pictures(Page(text), asked)
        category.append(Cloze(node.findtext("name/text"), page, gaps, solution))
    return bank


class Item(NamedTuple):
    title: str
    page: Page
    ranges: list[tuple[Decimal, Decimal]]
    options: dict[str, tuple[bool, str]]  # by their words: whether right, and the feedback
    solution: Page

    def scores(self, answer, language="en"):
        """As a student who follows the item's instruction would enter it, and Canvas read it."""
        factor = re.search(r"(?:multiplied by|επί) (\d+)", self.page.text)
        entered = Decimal(answer) * int(factor[1] if factor else 1)
        read = canvas_reads(f"{entered.normalize():f}", language)
        return any(low <= read <= high for low, high in self.ranges)


class Group(NamedTuple):
    title: str
    picks: int
    points: float
    items: list[Item]


def _item(node):
    said = {
        feedback.get("ident"): Page(feedback.findtext(".//{*}mattext"))
        for feedback in node.findall("{*}itemfeedback")
    }
    ranges, right, feedback = [], set(), {}
    for condition in node.findall(".//{*}respcondition"):
        low, high = (condition.findtext(f".//{{*}}var{end}te") for end in "gl")
        chosen, link = condition.findtext(".//{*}varequal"), condition.find("{*}displayfeedback")
        if low:  # whatever score it sets, Canvas takes it for a right answer
            ranges.append((Decimal(low), Decimal(high)))
        if condition.findtext("{*}setvar") == "100":
            right |= {chosen, *(each.text for each in condition.findall(".//{*}and/{*}varequal"))}
            right -= {each.text for each in condition.findall(".//{*}not/{*}varequal")}
        if link is not None:
            feedback[chosen] = said[link.get("linkrefid")]
    options = {
        Page(label.findtext(".//{*}mattext")).text: (
            label.get("ident") in right,
            feedback.get(label.get("ident"), Page("")).text,
        )
        for label in node.findall(".//{*}render_choice/{*}response_label")
    }
    fields = {f[0].text: f[1].text for f in node.findall(".//{*}qtimetadatafield")}
    choice = "multiple_choice" if len(right) == 1 else "multiple_answers"
    form = "numerical" if ranges else choice if options else "essay"
    assert fields["question_type"] == f"{form}_question"
    asked = node.findtext("{*}presentation/{*}material/{*}mattext")
    assert len(asked) <= 16_384
    assert all(len(c.text) <= 5_120 for c in node.findall("{*}itemfeedback//{*}mattext"))
    page = Page(asked)
    return Item(node.get("title"), page, ranges, options, feedback[None])


def read_canvas(path):
    """The quiz's groups, found by way of the manifest."""
    with zipfile.ZipFile(path) as package:
        files = {name: _opened(name, package.read(name)) for name in package.namelist()}
    manifest = files.pop("imsmanifest.xml")
    assert {file.get("href") for file in manifest.findall(".//{*}file")} == set(files)
    quiz = files[manifest.find(".//{*}resource[@type='imsqti_xmlv1p2']/{*}file").get("href")]
    idents = [node.get("ident") for node in quiz.findall(".//{*}item")]
    assert len(set(idents)) == len(idents)
    groups = [
        Group(
            section.get("title"),
            int(section.findtext(".//{*}selection_number")),
            float(section.findtext(".//{*}points_per_item")),
            list(map(_item, section.findall("{*}item"))),
        )
        for section in quiz.findall("{*}assessment/{*}section/{*}section")
    ]
    for item in (item for group in groups for item in group.items):
        for source in item.page.images + item.solution.images:
            assert unquote(source).removeprefix("$IMS-CC-FILEBASE$/") in files
    return groups
