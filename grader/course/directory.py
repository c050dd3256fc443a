"""Finding the students that a piece of text could mean. It never guesses between two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from backprop_kit.grader.course.roster import Lms, Student
from backprop_kit.grader.files.saving import file_name
from backprop_kit.grader.files.tables import squashed, words

LONGEST_RUN = 6  # words in a name or an address
# Met among other words, these may as well be the number of a problem or of a version.
COMMONPLACE = re.compile(r"\d\d?|\D\D?|[pqv]\d")


class Directory:
    """A class, indexed by everything that its students go by."""

    def __init__(self, students: Iterable[Student]) -> None:
        self.students = {student.id: student for student in students}
        self.lms = next((student.lms for student in self.students.values() if student.lms), "")
        self._index: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for student in self.students.values():
            keys = [("id", student.id.casefold()), (student.lms, student.lms_id)]
            keys += [("id", file_name(student.id).casefold())]  # as their handout is called
            keys += [("group", squashed(student.group))]
            for alias in (student.id, *student.aliases):
                keys += [("alias", _plain(words(text))) for text in (alias, alias.split("@")[0])]
            name = words(student.name)
            keys += [("name", "".join(name[n:] + name[:n])) for n in range(len(name))]
            for key in keys:
                if key[1]:
                    self._index[key].add(student.id)

    def called(self, text: str) -> set[str]:
        """Those whose id, or else whose alias or name, is this whole text."""
        return self.identified(text) or self.named(text)

    def identified(self, text: str) -> set[str]:
        return self._get("id", text.casefold()) or self._get("alias", _plain(words(text)))

    def named(self, text: str) -> set[str]:
        """Those with this name, surname first or last."""
        return self._get("name", "".join(words(text)))

    def numbered(self, lms: Lms, number: str) -> set[str]:
        return self._get(lms, number)

    def in_group(self, name: str) -> set[str]:
        return self._get("group", squashed(name))

    def mentioned(self, text: str) -> set[str]:
        """Those whose id or full name stands among the words of a text."""
        run, found = words(text), list[set[str]]()
        reached = 0
        for start in range(len(run)):
            for end in range(min(len(run), start + LONGEST_RUN), max(start, reached), -1):
                part = run[start:end]
                these = self._get("name", "".join(part))
                if not COMMONPLACE.fullmatch("".join(part)):
                    these = these | self._get("alias", _plain(part))
                if these:
                    found.append(these)
                    reached = end  # "ann" inside "ann lee" is no second student
                    break
        # An id beside a name that two students share tells them apart.
        return (set.intersection(*found) or set.union(*found)) if found else set()

    def _get(self, kind: str, key: str) -> set[str]:
        return self._index.get((kind, key), set())


def merged(known: Sequence[Student], roster: Iterable[Student]) -> list[Student]:
    """Those who are known, as the roster now has them, and then those who are new."""
    return list({s.id: s for s in (*known, *joined(known, roster))}.values())


def joined(issued: Iterable[Student], roster: Iterable[Student]) -> list[Student]:
    """The roster's students in its order, each under the id that they were issued with, if any."""
    directory = Directory(issued)
    matches = [(student, _same_person(student, directory)) for student in roster]
    claims = Counter(match for _, match in matches)
    return [
        _as_issued(student, directory.students[match])
        if match and (claims[match] == 1 or student.id == match)
        else _set_apart(student, directory)
        for student, match in matches
    ]


def _as_issued(new: Student, old: Student) -> Student:
    aliases = sorted({new.id, *new.aliases, *old.aliases} - {old.id})
    return replace(new, id=old.id, name=new.name or old.name, aliases=tuple(aliases))


def same_name(one: str, other: str) -> bool:
    """Whether two names can be one person's: in any order, or one of them shorter or absent."""
    first, second = set(words(one)), set(words(other))
    return first <= second or second <= first or squashed(one) == squashed(other)


def _same_person(student: Student, issued: Directory) -> str:
    """Their id in the key, if any. A resemblance counts only if nothing contradicts it."""
    if student.id in issued.students and not _only_shares_a_number(student, issued):
        return student.id
    found = issued.numbered("canvas", student.lms_id) if student.lms == "canvas" else set()
    signs = [student.id]
    # Between two lists of one sort, a namesake under a new id is another person.
    of_another_sort = issued.lms != student.lms
    if of_another_sort:
        signs += [alias for alias in student.aliases if not alias.isdigit()]
        signs += [sign.partition("@")[0] for sign in signs if "@" in sign]
    for sign in signs:
        near = issued.identified(sign)
        found = found or {id for id in near if _is_joined_by(sign, student, issued.students[id])}
    if not found and of_another_sort:
        named = issued.named(student.name)
        found = {id for id in named if not _addresses_differ(student, issued.students[id])}
    return next(iter(found)) if len(found) == 1 else ""


def _only_shares_a_number(student: Student, issued: Directory) -> bool:
    """Whether they go by an LMS's number, which happens to be somebody else's id."""
    other = issued.students.get(student.id)
    is_lms_number = other and student.id == student.lms_id and other.lms != student.lms
    return bool(other and is_lms_number and not same_name(student.name, other.name))


def _set_apart(student: Student, issued: Directory) -> Student:
    if _only_shares_a_number(student, issued):
        return replace(student, id=f"{student.lms}-{student.id}")
    return student


def _is_joined_by(sign: str, new: Student, old: Student) -> bool:
    """`sign` resembles something that both go by, as `ann_lee` does `ann.lee@example.org`."""
    if not sign.isdigit() and sign.casefold() in _signs(new) & _signs(old):
        return True
    if new.lms == old.lms and ("@" in new.id) == ("@" in old.id) and not sign.isdigit():
        return False  # one list does not spell an id in two ways
    if _addresses_differ(new, old):
        return False
    # A login with a number in it was given out once, so it is enough that the surname fits.
    is_numbered = re.search(r"\D\d", sign) and sign.casefold() in _signs(old)
    return same_name(new.name, old.name) or bool(
        is_numbered and {*words(new.name)} & {*words(old.name)}
    )


def _signs(student: Student) -> set[str]:
    return {sign.casefold() for sign in (student.id, *student.aliases)}


def _addresses_differ(one: Student, other: Student) -> bool:
    first, second = ({s for s in _signs(student) if "@" in s} for student in (one, other))
    return bool(first and second and not first & second)


def _plain(parts: list[str]) -> str:
    """An id without the leading zeros that spreadsheets drop."""
    text = " ".join(parts)
    return text.lstrip("0") if text.isdigit() else text
