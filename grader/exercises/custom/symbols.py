"""How an instructor's names and formulas are printed."""

import re
import unicodedata
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from backprop_kit.grader.core import formula as f
from backprop_kit.grader.core.formula import Formula, Symbol
from backprop_kit.grader.core.site import MOMENTUM, RATE
from backprop_kit.grader.exercises.custom.arrays import Array, Shape, expand
from backprop_kit.grader.text.notation import HAT, Glyph

NEW = "new_"
_LETTERS = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lamda mu nu xi pi rho sigma tau phi chi "
    "psi omega"
)
_GREEK = {name: unicodedata.lookup(f"greek small letter {name}") for name in _LETTERS.split()}
_GREEK |= {"lambda": "λ", "lam": "λ", "decay": "λ", "eps": "ε"}
_GREEK |= {name.title(): letter.upper() for name, letter in _GREEK.items()}


def symbol_for(name: str, shape: Shape, givens: Collection[str] = ()) -> Symbol:
    """beta1 is β₁, m_hat has a hat and new_w is w⁺. The number of an array is its layer."""
    if name == RATE.name and any(given.startswith(("beta", "β")) for given in givens):
        return Symbol(name, shown=Glyph("η"))  # the usual notation has β for the rate
    if name in (RATE.name, MOMENTUM.name):
        return Symbol(name)
    is_new = bool(re.match(rf"{NEW}[^\W\d_]", name))
    base, *rest = re.findall(r"[^\W\d_]+|\d+", name.removeprefix(NEW) if is_new else name)
    hat, rest = HAT * rest.count("hat"), [part for part in rest if part != "hat"]
    layer = f"({rest.pop()})" if shape and rest and rest[-1].isdigit() else ""
    glyph = Glyph(_GREEK.get(base, base) + hat, ",".join(rest), layer + ("+" if is_new else ""))
    return Symbol(name, shown=glyph)


def entries_of(whole: Symbol, shape: Shape) -> Array:
    """A symbol for each entry, named as in W_2_1."""

    def entry(*place: int) -> Symbol:
        indices = [str(n + 1) for n in place]
        glyph = whole.shown if isinstance(whole.shown, Glyph) else Glyph(whole.name)
        own = ("," if max(shape) > 9 else "").join(indices)
        below = f"{glyph.below},{own}" if glyph.below else own
        return Symbol("_".join([whole.name, *indices]), shown=replace(glyph, below=below))

    return Array.of(shape, entry) if shape else Array((), (whole,))


def derivative_symbol(name: str, of: Symbol, by: Symbol) -> Symbol:
    return Symbol(name, shown=f.Quotient((_partial(of), _partial(by))))


def _partial(symbol: Symbol) -> Formula:
    shown = symbol.shown or Glyph(symbol.name)
    if isinstance(shown, Glyph):
        return replace(shown, base=f"∂{shown.base}")
    return f.call("∂", shown)


def printed(tree: Formula, wholes: Mapping[str, Symbol], known: Mapping[str, Array]) -> Formula:
    """A formula on whole arrays, with the signs that a textbook gives their products."""
    if not isinstance(tree, f.Compound):
        return tree.put(wholes)
    parts = tuple(printed(part, wholes, known) for part in tree.parts)
    match tree:
        case f.Product() if sum(bool(expand(part, known).shape) for part in tree.parts) > 1:
            return f.ArrayProduct(parts, "⊙")
        case f.Vector() if all(isinstance(part, f.Vector) for part in parts):
            return f.Matrix(parts)
        case f.Call(_, "matmul"):
            return f.Product(parts)
        case f.Call(_, "outer"):
            return f.Product((parts[0], _transposed(parts[1])))
        case f.Call(_, "transpose"):
            return _transposed(parts[0])
        case f.Call(_, "sum"):
            return f.Series(parts, "")
        case f.Call(_, "entry"):
            return expand(tree, known).printed()
    return replace(tree, parts=parts)


def _transposed(formula: Formula) -> Formula:
    if isinstance(formula, Symbol) and isinstance(glyph := formula.shown, Glyph):
        return replace(glyph, above=f"{glyph.above}T")
    return f.Power((formula, Glyph("T")))
