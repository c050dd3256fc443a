"""The one error that users are meant to see."""


class KitError(Exception):
    """Something that the user can mend, told in one line: where, what, and how to mend it."""
