"""The catalogue's wrong rules for one step of a network."""

from collections.abc import Collection, Iterator

from backprop_kit.grader.core.formula import Formula
from backprop_kit.grader.core.site import Site
from backprop_kit.grader.mistakes.catalogue import MISTAKES
from backprop_kit.grader.mistakes.mistake import Mistake, Rewrite, WrongRule

# The mistakes that variants are screened for, in the order in which they are tried at each step.
# An nbgrader course keeps only a seed, which has to go on drawing the same givens, so this table
# never changes. Any other mistake is tried after these, and is screened only if `targets` names it.
_PRODUCT = "sign-flipped divided wrong-input wrong-neuron transposed activation-skipped"
_SCREENED = {
    "u": "bias-omitted bias-sign transposed activation-skipped sign-flipped stale-value "
    "batch-update",
    "a": "activation-skipped wrong-activation label-coding tie-rule sign-flipped wrong-neuron "
    "thresholded-error stale-value",
    "e": "sign-flipped wrong-neuron activation-skipped stale-value label-coding thresholded-error",
    "J": "factor-two sign-flipped stale-value sum-not-mean mean-not-sum",
    "slope": "slope-of-net-input activation-twice wrong-slope output-slope-for-hidden wrong-neuron",
    "back": "updated-weights stale-value raw-error-sent-back weights-omitted one-path-only divided "
    "transposed wrong-neuron sign-flipped factor-two",
    "delta": "slope-omitted divided sign-flipped",
    "grad": f"{_PRODUCT} sum-not-mean mean-not-sum",
    "dw": f"{_PRODUCT} rate-omitted tie-rule label-coding momentum-omitted factor-two bias-sign "
    "bias-per-feature",
    "new_w": "weight-replaced sign-flipped bias-not-updated weight-not-updated fixed-bias-updated "
    "stale-value",
}


def unscreened(targets: Collection[str] = ()) -> set[str]:
    """The catalogue's mistakes that have no say in which variant a seed draws."""
    return MISTAKES.keys() - " ".join(_SCREENED.values()).split() - set(targets)


def rewrites_of(role: str) -> Iterator[tuple[Mistake, Rewrite]]:
    for id in dict.fromkeys([*_SCREENED[role].split(), *MISTAKES]):
        for rewrite in MISTAKES[id].rewrites.get(role, ()):
            yield MISTAKES[id], rewrite


def wrong_rules_at(role: str, site: Site, right: Formula) -> Iterator[WrongRule]:
    for mistake, rewrite in rewrites_of(role):
        for n, rule in enumerate(rewrite(site, right)):
            yield WrongRule(mistake, rule, (role, rewrite, n))
