import pytest

from backprop_kit.grader.course.directory import joined
from backprop_kit.grader.course.roster import Student


def in_moodle(id, name):
    return Student(id, name, lms="moodle", lms_id="71")


@pytest.mark.parametrize(
    ("issued", "later"),
    [
        (Student("ann.lee@x.edu", "Ann Lee"), Student("ann_lee@x.edu", "Anna Lee")),
        (Student("ann.lee@x.edu"), Student("ann_lee@x.edu")),
        (Student("ann.lee", "Ann Lee"), Student("ann_lee@x.edu", "Anna Lee")),
        (Student("ann.lee", "Ann Lee"), Student("ann-lee", "Ann Lee")),
        (Student("ann_lee", "Ann Lee"), in_moodle("ann_lee@x.edu", "Anna Lee")),
        (Student("s1", "Ann Lee", ("ann.lee@x.edu",)), in_moodle("ann_lee@x.edu", "Anna Lee")),
        (Student("ann@x.edu", "Ann Lee"), in_moodle("ann@y.edu", "Ann Lee")),
        (Student("ann@x.edu", "Ann Lee"), Student("ann", "Ann Park")),
        (Student("007", "Ann Lee"), Student("7", "Bob Park")),
        (Student("s1", "Ann Lee"), Student("s2", "Ann Lee")),
        (Student("s1", "Ann Lee", ("71",)), in_moodle("71", "Bob Park")),
    ],
)
def test_someone_alike_does_not_take_a_students_place(issued, later):
    assert joined([issued], [later]) == [later]


@pytest.mark.parametrize(
    ("issued", "later"),
    [
        (Student("s1", "Ann Lee"), Student("S1", "Ann Park")),
        (Student("007", "Ann Lee"), Student("7", "Lee, Ann")),
        (Student("s1", "Ann Lee", ("ann@x.edu",)), in_moodle("Ann@x.edu", "Энн Ли")),
        (Student("ann.lee", "Ann Lee"), in_moodle("ann.lee@x.edu", "Ann B. Lee")),
        (Student("s1", "Bob Park"), in_moodle("s1@x.edu", "Robert Park")),
        (Student("s1"), in_moodle("s1@x.edu", "Ann Lee")),
        (Student("s1", "Ann Lee"), in_moodle("al@x.edu", "Lee Ann")),
    ],
)
def test_the_same_person_in_another_list_keeps_their_id(issued, later):
    assert [student.id for student in joined([issued], [later])] == [issued.id]


def test_a_participants_number_is_not_the_same_id_in_ones_own_list():
    [later] = joined([Student("71", "Ann Lee")], [in_moodle("71", "Bob Park")])
    assert later.id == "moodle-71"
