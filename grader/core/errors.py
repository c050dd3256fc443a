"""The errors that users are meant to see."""


class KitError(Exception):
    """Something that the user can mend, told in one line: where, what, and how to mend it."""


class GraderError(KitError):
    """The grader itself can't work. That says nothing of anyone's work, so it stops a whole run."""
