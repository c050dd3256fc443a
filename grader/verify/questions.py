"""An instructor's own question: each of its derivatives, held against SymPy's.

The kit works a derivative backwards, from its own table of slopes. Here it is worked forwards, and
SymPy differentiates each step's formula.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import sympy

from backprop_kit.grader.core.formula import FUNCTIONS, Formula, Functions
from backprop_kit.grader.exercises.custom.derivatives import STEPWISE
from backprop_kit.grader.exercises.custom.kind import Custom
from backprop_kit.grader.trace.graph import names_in
from backprop_kit.grader.verify.findings import Finding
from backprop_kit.grader.verify.symbolic import SYMBOLIC

_T = sympy.Symbol("t", real=True)
_SYMBOLIC: Functions = {
    **SYMBOLIC,
    "log10": lambda u: sympy.log(u, 10),
    "sqrt": sympy.sqrt,
    "power": lambda u, n: u ** (sympy.Rational(str(n)) if isinstance(n, float) else n),
    "sin": sympy.sin,
    "cos": sympy.cos,
    "abs": sympy.Abs,
    "max": sympy.Max,
    "min": sympy.Min,
}


def prove_question(label: str, variants: Sequence[Custom]) -> Iterator[Finding]:
    """Nothing, if the question has no derivative."""
    if faults := [fault for variant in variants for fault in derivative_faults(variant)]:
        yield Finding(f"{label}, derivatives equal SymPy's", len(faults), [f for f in faults if f])


def derivative_faults(variant: Custom) -> Iterator[str]:
    """For each derivative, what is wrong with it or ""."""
    workings, truth = variant.model.workings, variant.truth
    local: dict[tuple[str, str], float] = {}

    def forwards(of: str, by: str, found: dict[str, float]) -> float:
        if of not in found and workings.depends(of, by):
            rule, total = workings.rules[of], 0.0
            for parent in (name for name in names_in(rule) if workings.depends(name, by)):
                if (of, parent) not in local:
                    local[of, parent] = _partial(rule, parent, truth)
                total += local[of, parent] * forwards(parent, by, found)
            found[of] = total
        return found.get(of, 0.0)

    for (of, by), symbol in workings.found.items():
        ours, theirs = truth[symbol.name], forwards(of, by, {by: 1.0})
        agree = math.isclose(ours, theirs, rel_tol=1e-7, abs_tol=1e-10)
        yield "" if agree else f"variant {variant.code}: {symbol.name} is {ours:g}, not {theirs:g}"


def _partial(rule: Formula, name: str, truth: Mapping[str, float]) -> float:
    def flat(function: str, u: Any) -> float:
        return float(FUNCTIONS[function](float((u + 0 * _T).subs(_T, truth[name]))))

    functions: Functions = {**_SYMBOLIC, **{each: partial(flat, each) for each in STEPWISE}}
    values = {parent: sympy.Float(truth[parent]) for parent in names_in(rule)} | {name: _T}
    slope = complex(sympy.diff(rule.value(values, functions), _T).subs(_T, truth[name]))
    return math.nan if slope.imag else slope.real
