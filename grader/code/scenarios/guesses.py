"""Guess what to pass to a function, from the names of its arguments."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

_SETTINGS = {
    r"(learning_?)?rate|lr|eta|alpha|step_?size": "0.3",
    r"momentum|beta1?|mu|gamma|rho|decay_rate": "0.8",
    r"beta2": "0.9",
    r"l2|lam(bda|bd|b)?_?|lmbda|reg\w*|(weight_)?decay|scale|std|sigma": "0.2",
    r"h|eps\w*|tol\w*": "0.001",
    r"(n_|num_|max_)?(epochs?|steps|iter\w*)|t|(mini_)?batch_size|seed|k": "2",
    r"f|act(ivation)?": '"sigmoid"',
    r"rng|generator|random_state": "rng",
    r"(layer_)?(sizes|dims)|layers_dims": "[n_in, n_hidden, n_out]",
    r"n_?(in|x|inputs?|features)|(in|input)_?(size|dim|features)|fan_in|n": "n_in",
    r"n_?(h|hidden)|hidden\w*": "n_hidden",
    r"(n|num)_?(out|y|outputs?|classes)|(out|output)_?(size|dim|features)|fan_out": "n_out",
}


def _arrays(size: str) -> list[str]:
    """Patterns as rows, as columns, and one alone."""
    return [f"patterns, {size}", f"{size}, patterns", size, f"{size}, 1"]


_INPUTS = [f"numbers(rng, {shape})" for shape in _arrays("n_in")]
_OUTPUTS = [f"numbers(rng, {shape})" for shape in _arrays("n_out")]
_SHARES = [f"rng.uniform(0.1, 0.9, ({shape}))" for shape in _arrays("n_out")]
_BITS = [f"rng.integers(2, size=({shape}))" for shape in _arrays("n_out")]
_CLASSES = "rng.integers(n_out, size=patterns)"
_LAYOUTS = ["n_hidden, n_in; n_out, n_hidden", "n_in, n_hidden; n_hidden, n_out"]
_MATRICES = [[f"numbers(rng, {shape})" for shape in layout.split("; ")] for layout in _LAYOUTS]
_BIASES = [[f"numbers(rng, {n}{one})" for n in ("n_hidden", "n_out")] for one in (", 1", "")]
_WEIGHTS = ["numbers(rng, n_in, n_out)", "numbers(rng, n_out, n_in)", "numbers(rng, n_in)"]
_NUMBER = "rng.uniform(0.2, 1)"
_PAIRS = [(_INPUTS[3], _SHARES[3]), (_INPUTS[2], "rng.integers(2)"), (_INPUTS[2], _SHARES[2])]

_DATA_NAMES = r"xs?|ys?|inputs?|outputs?|y_?(hat|pred)|pred\w*"
_DATA = {
    r"xs?|inputs?|x_\w+|a_prev|features": _INPUTS,
    r"labels?|classes": [_CLASSES, *_BITS],
    r"[ydt]s?|targets?|y_true|desired": [*_BITS, _CLASSES, "rng.integers(2)"],
    r"a\d*|al|y_?(hat|pred)|p|probs?|probabilities|outputs?|out|pred\w*": _SHARES,
    r"ws?|weights?|theta": [*_WEIGHTS, *(f"[{', '.join(pair)}]" for pair in _MATRICES)],
    r"bs?|bias(es)?": [_NUMBER, *_OUTPUTS[2:], *(f"[{', '.join(pair)}]" for pair in _BIASES)],
    r"w1": [pair[0] for pair in _MATRICES],
    r"w2": [pair[1] for pair in _MATRICES],
    r"b1": [pair[0] for pair in reversed(_BIASES)],
    r"b2": [pair[1] for pair in reversed(_BIASES)],
    r"(training_|mini_)?(data|batch|samples|examples|patterns)": [
        f"[({x}, {y}) for _ in range(patterns)]" for x, y in _PAIRS
    ],
    r"layers|net(work)?": [
        f"[({w[0]}, {b[0]}{f}), ({w[1]}, {b[1]}{f})]"
        for f in ("", ', "sigmoid"')
        for w in _MATRICES
        for b in reversed(_BIASES)
    ],
}
# What small letters mean in a solution that has other names for a set of patterns.
ONE_PATTERN = {
    "x": _INPUTS[2:],
    "w": [_WEIGHTS[2], *_WEIGHTS[:2]],
    **{name: ["rng.integers(2)", *_SHARES[2:]] for name in "ydt"},
}
MANY_PATTERNS = re.compile(r"X|\w*(data|batch|samples|examples|patterns)")


def setting(name: str, beside: Sequence[str]) -> str | None:
    """The value of a size, a rate or the like. Beside patterns, `t` is a target and no count."""
    if name.lower() == "t" and any(re.fullmatch(_DATA_NAMES, other, re.I) for other in beside):
        return None
    return next((v for words, v in _SETTINGS.items() if re.fullmatch(words, name, re.I)), None)


def guesses(name: str, keys: Sequence[str]) -> Iterator[str]:
    """Expressions for an argument, the likeliest first. `keys` are those that it is read by."""
    for weights in _MATRICES if keys else ():
        for biases in _BIASES:
            entries = (f'"{key}": {_entry(key, weights, biases)}' for key in keys)
            yield f"{{{', '.join(entries)}}}"
    for words, expressions in _DATA.items():
        if re.fullmatch(words, name, re.I):
            yield from expressions


def last_guesses() -> list[str]:
    return [*_OUTPUTS, *_INPUTS, *_WEIGHTS[:2], _NUMBER]


def _entry(key: str, weights: Sequence[str], biases: Sequence[str]) -> str:
    return (biases if "b" in key.lower() else weights)[1 if key.endswith("2") else 0]


def redrawn(value: Any, sizes: Mapping[int, str]) -> str | None:
    """An expression for other numbers of the same build, if it is made of arrays alone."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.ndim:
        return f"numbers(rng, {', '.join(sizes.get(n, str(n)) for n in value.shape)})"
    if isinstance(value, float):
        return _NUMBER
    if not isinstance(value, dict | list | tuple) or not value:
        return None
    if isinstance(value, list) and all(isinstance(item, float) for item in value):
        return f"{redrawn(np.array(value), sizes)}.tolist()"
    inner = [
        redrawn(item, sizes) for item in (value.values() if isinstance(value, dict) else value)
    ]
    if not all(inner):
        return None
    if isinstance(value, dict):
        entries = (f"{json.dumps(k)}: {v}" for k, v in zip(value, inner, strict=True))
        return f"{{{', '.join(entries)}}}"
    items = ", ".join(filter(None, inner))
    return f"[{items}]" if isinstance(value, list) else f"({items},)"
