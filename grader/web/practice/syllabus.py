"""What there is to practise: each kind, with its line about itself and its skills."""

from backprop_kit.grader.exercises.catalogue import KINDS, kind_called

SYLLABUS = {kind: kind_called(kind) for kind in KINDS}
