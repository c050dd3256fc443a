"""Finding where a text names an answer: at the start of a line, further along it, or in a table."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from msgspec import Struct

from backprop_kit.grader.core.numbers import read_number
from backprop_kit.grader.trace.reading.markup import without_markup
from backprop_kit.grader.trace.reading.names import NAME, AnswerNames
from backprop_kit.grader.trace.reading.values import DECIMAL, HEDGES, is_hedged, offers_another
from backprop_kit.grader.trace.reading.whole_lines import by_name

LONGEST_LINE = 5000
MOST_SIGNS = 300  # that are looked at in one line
LONGEST_WORD = 20

# A line as a sheet saves it. Nothing more is compiled for such a file, which keeps `check` quick.
_TIDY = re.compile(r"([A-Za-z]\w*) = ?((?!_)[\w.,×^+−-]*)")
_BULLET = r"""(?>(?:[-*•>{"'\s]|\[[ x]\]|\(?(?:\d{1,3}|[a-z])[.)](?!\d))*)"""
_GLOSS = (
    r"""(?:["')]|\ \([^\W\d_](?:[^\W\d_]|[ ,]\d?){0,60}\))?"""  # as in: u1_1 (net input) = 0.755
)
_SIGNED = rf"(?x)(?<![\w\\])(?P<name>{NAME}){_GLOSS}\ ?(?:[=≈→:]|(?<=\ )is\ (?=[-−]?[.,]?\d))"
_UNSIGNED = rf"(?x)(?P<name>{NAME}){_GLOSS}(?:\ ?[,;]\ ?|\ (?![-–—]\ |[+*×·/^(])|$)"
_AND = r"[,;]|\.(?= )|\b(?:and|so|then|thus|hence|therefore|και|άρα|и|тогда)"
_NEW_CLAUSE = rf"(?i)(?:{_AND}|\b(?:{HEDGES})) ?$"
_VALUE_HEADING = r"(?i)\b(?:value|answer|result|τιμή|απάντηση|αποτέλεσμα|значение|ответ|результат)"


class Mention(Struct):
    """What is said after a name. With no name, it is a line that was not understood."""

    name: str
    text: str
    line: str
    signed: bool = True  # False if only a space follows the name, as in a sentence
    sure: bool = True  # False if the words round the name may mean another quantity


def mentions(text: str, names: AnswerNames) -> Iterator[Mention]:
    table, last = _Table(names), None
    for line in (own for each in _lines(text) for own in by_name(each, names)):
        tidy, cells = _TIDY.fullmatch(line), _cells(line)
        line = line if tidy else _single_spaced(line)
        if tidy and (name := names.find(tidy[1])):
            table, found = _Table(names), [Mention(name, tidy[2], line)]
        elif len(line) > LONGEST_LINE:
            found = [Mention("", "", line)]
        elif not re.search(r"\w|[=:] ?[-+]", line):  # empty, or a rule
            continue
        elif cells:
            found = table.row(cells, line)
        elif last and last.name and _continues(last, line, names):
            last.text, last.signed = f"{last.text} {line}"[:LONGEST_LINE], True
            continue
        else:
            table, found = _Table(names), _in_line(line, names) or _nameless(line, last)
        if last:
            yield last
        yield from found[:-1]
        last = found[-1] if found else None
    if last:
        yield last


def _lines(text: str) -> Iterator[str]:
    for line in text.splitlines():
        if _TIDY.fullmatch(line) or len(line) > LONGEST_LINE:
            yield line
        elif not line.startswith("#"):
            yield from without_markup(line)


def _single_spaced(line: str) -> str:
    """A wide gap between a number and the next name sets two answers apart."""
    return " ".join(re.sub(r"(?<=\d)(?:\s\s+|\t)(?=[^\W\d]\S{0,40} ?=)", "; ", line).split())


def _continues(last: Mention, line: str, names: AnswerNames) -> bool:
    """Whether a line goes on with the working above it, or holds the value that it lacks."""
    if line[0] == "→":
        return not _in_line(line[1:].strip(), names)
    if line[0] in "=≈" or re.match(r"[+×·] ?[\d(]", line):
        return True
    lacks_value = not last.text or last.text.endswith(("=", "≈"))
    return lacks_value and not line.endswith(".") and "=" not in line and bool(read_number(line))


def _nameless(line: str, last: Mention | None) -> list[Mention]:
    """A value with no name may be an afterthought on the answer above it."""
    if last and last.name and "=" not in line and _may_be_value(line):
        return [Mention(last.name, line, line, signed=False), Mention("", "", line)]
    return [Mention("", "", line)]


def _in_line(line: str, names: AnswerNames) -> list[Mention]:
    text = re.sub(_BULLET, "", line, count=1)
    found, start = list[Mention](), 0
    for match in islice(re.finditer(_SIGNED, text), MOST_SIGNS):
        before, name = text[start : match.start()], names.find(match["name"])
        if found:
            sure = _begins_another(before, name in names, text[start - 1])
        else:
            sure = _begins_first(before, name in names) if name else None
        if sure is not None:
            if found:
                found[-1].text = re.sub(_NEW_CLAUSE, "", before).strip(" ,;")
                found[-1].sure &= sure
            elif re.search(f"=|{DECIMAL}", before):
                found.append(Mention("", "", before.strip(" ,;")))
            found.append(Mention(name, text[match.end() :].strip(), line, sure=sure))
            start = match.end()
    if not found and (bare := re.match(_UNSIGNED, text)) and (name := names.find(bare["name"])):
        return [Mention(name, text[bare.end() :], line, signed=False)]
    return found


def _begins_first(before: str, is_known: bool) -> bool | None:
    """Whether a name after these words is surely what is answered; None if it is in a formula."""
    end = before[-LONGEST_WORD:]
    if not before or re.search(rf"{_NEW_CLAUSE}|(?::|→|[^\W\d]{{3}} [-–—]) $", end):
        return True
    if is_known and "=" not in before and re.search(r"[^\W\d]{2}(?: \d{1,2})? \(?$", end):
        return False
    return None


def _begins_another(before: str, is_known: bool, sign: str) -> bool | None:
    """The same, for a name that follows another answer's `sign` and then `before`."""
    if before.count("(") > before.count(")"):
        return None
    end = before[-LONGEST_WORD:]
    if not is_known and is_hedged(end):
        return None
    if re.search(_NEW_CLAUSE, end) or (is_known and sign == ":" and not before.strip()):
        return True
    value = re.split(r" (?:[(\[]|[^\W\d]{3})", before.rpartition("=")[2].strip())[0]
    if (
        re.search(r"[\w)\]] $", end)
        and read_number(value)
        and (is_known or re.search(DECIMAL, value))
    ):
        return False  # "0.5 e1 = …" may also be a product
    return None


def _cells(line: str) -> list[str]:
    """The cells of a row of a table. In `e = |d − y|`, the bars are the formula's."""
    if "\t" not in line and "|" not in line:
        return []
    cells = [" ".join(cell.split()) for cell in re.split(r"[\t|]", line)]
    filled = [cell for cell in cells if cell]
    if "|" not in line and len(filled) < 2:
        return []
    signed = "[=≈]" if "|" in line else "[=≈].|^[=≈→]"
    if filled and not line.lstrip().startswith("|") and re.search(signed, filled[0]):
        return []
    return cells


class _Table:
    """Reads the rows of one table, whose names run down it or across its top."""

    def __init__(self, names: AnswerNames) -> None:
        self.names = names
        self.across: dict[int, str] = {}
        self.notes: set[int] = set()  # columns that are headed as something other than values

    def row(self, cells: list[str], line: str) -> list[Mention]:
        named = self._named(cells)
        wordy = not any(read_number(cell) or re.search("[=≈] ?\\S", cell) for cell in cells)
        headings = {n for n, cell in enumerate(cells) if re.search(_VALUE_HEADING, cell)}
        if self.across and not named.keys() & self.across.keys():
            cells += [""] * (max(self.across) + 1 - len(cells))
            return [Mention(name, cells[n], line) for n, name in self.across.items()]
        if wordy and len(named) > 1 and self.names.known:
            self.across = named
            return []
        self.across = {}
        if wordy and headings and not named.keys() - headings:
            self.notes = set(range(len(cells))) - headings
            return []
        if self.notes and len(named) == 1:  # its value may stand on either side
            [(place, name)] = named.items()
            return self._beside(name, {n: c for n, c in enumerate(cells) if n != place}, line)
        found, starts = list[Mention](), [*named, len(cells)]
        for cell in cells[: starts[0]]:
            found += _in_line(cell, self.names) if "=" in cell else []
        for start, end in pairwise(starts):
            found += self._beside(
                named[start], dict(enumerate(cells[start + 1 : end], start + 1)), line
            )
        return found or [Mention("", "", line)]

    def _named(self, cells: list[str]) -> dict[int, str]:
        named = {}
        for n, cell in enumerate(cells):
            match = cell and re.fullmatch(rf"(?x){_BULLET}(?P<name>{NAME}){_GLOSS}\ ?[=:]?", cell)
            if match and (name := self.names.find(match["name"])):
                named[n] = name
        return named

    def _beside(self, name: str, cells: dict[int, str], line: str) -> list[Mention]:
        """Each cell beside a name is a mention, except a layer's number or the like."""
        texts = [
            cell.strip("=≈ ")
            for n, cell in cells.items()
            if cell.strip("=≈→: ") and (n not in self.notes or _may_be_value(cell))
        ]
        kept = [text for text in texts if not re.fullmatch(r"\d\d?(?:[.,]0)?", text)]
        if not any(map(read_number, kept)) or not any(map(_may_be_value, kept)):
            kept = texts
        return [Mention(name, text, line, sure=kept == texts) for text in kept or [""]]


def _may_be_value(cell: str) -> bool:
    return bool(re.search(rf"{DECIMAL}(?<![.,]0)", cell)) or offers_another(cell)
