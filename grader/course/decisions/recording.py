"""Turning what a marker asks for into an action, unless it would overwrite another's unseen."""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from backprop_kit.grader.core.errors import KitError
from backprop_kit.grader.course.decisions.journal import Journal
from backprop_kit.grader.course.decisions.records import Action, Decision

TAB_LETTERS = 12  # an action's id begins with so many letters that stand for its browser tab


def deciding(journal: Journal, id: str, marker: str, decisions: Sequence[Decision]) -> Action:
    """In `replaces`, each decision has the actions that its page showed when it was loaded."""
    complete = []
    for decision in decisions:
        for action, other in journal.latest(decision.matter):
            is_known = action.id in decision.replaces or action.id.startswith(id[:TAB_LETTERS])
            if not (is_known or other.agrees_with(decision)):
                raise KitError(f"{action.marker} has meanwhile decided {told(other)}.")
        # All of them, so that none comes back if one in between is undone on another machine.
        earlier = tuple(action.id for action, _ in journal.history(decision.matter))
        complete.append(replace(decision, replaces=earlier))
    return Action(id, marker, datetime.now(UTC), tuple(complete))


def undoing(journal: Journal, id: str, marker: str, undone: str) -> Action:
    if not journal.can_undo(undone):
        raise KitError("That decision was not saved, or is undone already.")
    for decision in journal.actions[undone].decisions:
        for action, other in journal.history(decision.matter):
            if undone in other.replaces:
                raise KitError(f"{action.marker} has since decided {told(other)}; undo that first.")
    return Action(id, marker, datetime.now(UTC), undoes=undone)


def told(decision: Decision) -> str:
    """A decision's value, in words."""
    if decision.value is None:
        return "to leave it to the kit"
    if decision.value:
        return f"“{decision.value}”" + (f" ({decision.comment})" if decision.comment else "")
    return f"on the comment “{decision.comment}”" if decision.comment else "“empty”"
