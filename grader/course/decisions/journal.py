"""The folder of decisions, with a small file for each action.

A file is never changed once it is there, and no two have the same name. So a crash cannot spoil
one, and markers join their work by copying the files, in any direction and as often as they like.
"""

import os
from collections import defaultdict
from pathlib import Path

import msgspec

from backprop_kit.grader.course.decisions.records import FORMAT, Action, Decision, Matter
from backprop_kit.grader.files.json_files import read_json
from backprop_kit.grader.files.saving import replacing

FOLDER = "decisions"
# A damaged file is not passed over, since a decision that it replaced would count again.
REMEDY = "Copy it again, or delete it and decide that again."
Taken = tuple[Action, Decision]


class Journal:
    """Every action under a results folder. Making one reads them."""

    def __init__(self, results: Path) -> None:
        self.folder = results / FOLDER
        self.actions: dict[str, Action] = {}
        self._files: set[str] = set()
        self._undone: set[str] = set()
        self._taken = defaultdict[Matter, list[Taken]](list)
        self._matters = defaultdict[str, set[Matter]](set)
        self.refresh()

    def refresh(self) -> set[Matter]:
        """Read the files that have come since, and give the matters that they bear on."""
        paths = {
            f"{folder}/{name}"
            for folder, _, names in os.walk(self.folder)  # a colleague's may be copied in whole
            for name in names
            if name.endswith(".json") and not name.startswith(".")
        }
        # All are read before any is taken in, since one may still be on its way.
        new = sorted(paths - self._files)
        actions = [read_json(Path(path), Action, REMEDY, FORMAT) for path in new]
        self._files = paths
        return {matter for action in actions for matter in self._take_in(action)}

    def add(self, action: Action) -> set[Matter]:
        """When this returns, the action is on the disk."""
        self.folder.mkdir(exist_ok=True)
        path = self.folder / f"{action.time:%Y%m%d-%H%M%S}-{action.id}.json"
        with replacing(path) as draft, draft.open("wb") as file:
            file.write(msgspec.json.encode(action) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        return self._take_in(action)

    def students(self) -> list[str]:
        return sorted(filter(None, self._matters))

    def matters(self, student: str = "") -> list[Matter]:
        """With no student, those of owners and flags."""
        return sorted(self._matters.get(student, ()))

    def history(self, matter: Matter) -> list[Taken]:
        """The decisions on a matter that have not been undone, the oldest first."""
        taken = (each for each in self._taken.get(matter, ()) if each[0].id not in self._undone)
        return sorted(taken, key=lambda each: (each[0].time, each[0].id))

    def latest(self, matter: Matter) -> list[Taken]:
        """Those that none replaces: several if markers decided without knowing of each other."""
        history = self.history(matter)
        replaced = {id for _, decision in history for id in decision.replaces}
        return [(action, decision) for action, decision in history if action.id not in replaced]

    def clashes(self, matter: Matter) -> bool:
        decisions = [decision for _, decision in self.latest(matter)]
        return not all(decision.agrees_with(decisions[0]) for decision in decisions)

    def standing(self, matter: Matter) -> Decision | None:
        """The decision that counts. In a clash none does."""
        latest = self.latest(matter)
        if not latest or self.clashes(matter) or latest[-1][1].value is None:
            return None
        return latest[-1][1]

    def can_undo(self, id: str) -> bool:
        return id in self.actions and id not in self._undone and not self.actions[id].undoes

    def _take_in(self, action: Action) -> set[Matter]:
        if action.id in self.actions:
            return set()
        self.actions[action.id] = action
        for decision in action.decisions:
            self._taken[decision.matter].append((action, decision))
            self._matters[decision.matter.student].add(decision.matter)
        if action.undoes:
            self._undone.add(action.undoes)
        return {decision.matter for decision in self.actions.get(action.undoes, action).decisions}
