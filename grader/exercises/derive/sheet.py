"""How a `derive` exercise names its quantities, and how its working is set out."""

from functools import lru_cache

from msgspec.structs import replace

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.formula import Formula, Symbol, equation, total
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.derive.derivations import A, U
from backprop_kit.grader.exercises.network import sheet as parts
from backprop_kit.grader.text.blocks import Block, Bullets, Network, Paragraph, Question, Table
from backprop_kit.grader.text.formula_reader import plain, typed_name
from backprop_kit.grader.text.notation import Glyph, Notation
from backprop_kit.grader.text.translation import Inline, Locale, say
from backprop_kit.grader.trace.graph import Step
from backprop_kit.grader.trace.network import network_graph

_COLUMNS = 4  # of each of the two tables of names, which a phone shows one under the other


def applied(head: str, letters: Notation) -> Glyph:
    """f(u) or f′(u)."""
    return Glyph(head, after=f"({letters.u})")


def partial(top: Symbol, bottom: Symbol, letters: Notation) -> Formula:
    def glyph(symbol: Symbol) -> Glyph:
        printed = letters.printed(symbol)
        assert isinstance(printed, Glyph)
        return replace(printed, base=f"∂{printed.base}")

    return glyph(top) / glyph(bottom)


@lru_cache(maxsize=8)
def curve_names(letters: Notation) -> dict[str, Formula]:
    """What may be typed in a formula about one function. The notation's own letters come last."""
    spellings = [("x", U), ("u", U), ("y", A), ("f", A), ("a", A), (letters.u, U), (letters.a, A)]
    spellings += [(f"{f}({u})", A) for f in ("f", letters.f) for u in ("x", "u", letters.u)]
    return {plain(spelling): symbol for spelling, symbol in spellings}


def _neurons(plan: Plan) -> list[Site]:
    return [Site(plan, l, i) for l in range(1, plan.depth + 1) for i in plan.neurons(l)]


def _symbols(plan: Plan) -> list[Symbol]:
    """All that may stand in a formula about the network."""
    return [
        *(Site(plan, 0, i).a for i in plan.neurons(0)),
        *(Site(plan, plan.depth, i).d for i in plan.neurons(-1)),
        *(getattr(s, role) for role in ("u", "a", "delta") for s in _neurons(plan)),
        *(s.w for s in parts.weights_of(plan)),
    ]


@lru_cache(maxsize=64)
def network_names(plan: Plan, letters: Notation) -> dict[str, Formula]:
    """Each quantity by its name, by its name with the notation's letter, and as it is printed."""
    spellings: dict[str, Formula] = {}
    for symbol in _symbols(plan):
        name = typed_name(symbol)
        indices = name.lstrip("adeltuwx")
        printed = Locale(notation=letters).text(symbol)
        for spelling in (letters.letter(symbol.letter) + indices, printed, name):
            spellings[spelling] = symbol
    for s in _neurons(plan):
        for u in (s.u.name, letters.u + s.u.name[1:]):
            spellings[f"{letters.f}({u})"] = s.a
    for i in plan.neurons(-1):
        spellings[f"e{i}"] = rules.error(Site(plan, plan.depth, i))
    # Where there is one input or one output, its letter is enough.
    output = Site(plan, plan.depth)
    lone = [Site(plan, 0).a] if plan.sizes[0] == 1 else []
    if plan.sizes[-1] == 1:
        lone += [output.d, output.a] if letters.y else [output.d]
    spellings |= {letters.letter(symbol.letter): symbol for symbol in lone}
    if plan.sizes[-1] == 1:
        spellings.setdefault("d", output.d)
        spellings.setdefault("y", output.a)
    return {plain(spelling): symbol for spelling, symbol in spellings.items()}


def network_problem(plan: Plan, letters: Notation) -> list[Block]:
    """The diagram, the conventions, and how to type each quantity."""
    s = Site(plan, plan.depth, "i")
    loss = rules.loss(s).put({x.e.name: rules.error(x) for x in (s, s.at(i=1))})
    delta = rules.signed(s, -partial(Symbol("J"), U, letters))
    terms = [
        *parts.network_terms(plan),
        say("The loss of a pattern is {loss}.", loss=equation(s.J, loss)),
        say("A neuron's delta is {definition}.", definition=equation(Symbol("delta"), delta)),
    ]
    if s.f == "softmax":
        terms.append(say("The targets add up to 1."))

    cells: list[Inline | Question] = [c for x in _symbols(plan) for c in (x, typed_name(x))]
    cells += [""] * (-len(cells) % _COLUMNS)
    rows = [cells[n : n + _COLUMNS] for n in range(0, len(cells), _COLUMNS)]
    head, half = [say("Symbol"), say("Name")] * (_COLUMNS // 2), (len(rows) + 1) // 2
    return [
        Network(plan),
        Bullets(terms, say("Conventions")),
        Paragraph(say("Write each quantity by its name.")),
        Table(head, rows[:half]),
        Table(head, rows[half:]),
    ]


def chain_rule(step: Step, letters: Notation) -> Formula:
    """A delta or a gradient as a product of the derivatives along the way."""
    s = parts.site_of(step)

    def d(top: Symbol, bottom: Symbol) -> Formula:
        return partial(top, bottom, letters)

    if step.role == "grad":
        return equation(step.symbol, d(s.J, s.u) * d(s.u, s.w))
    moved = [s.at(i=k).a for k in s.plan.neurons(s.l)] if s.f == "softmax" else [s.a]
    paths = total(d(s.J, a) * d(a, s.u) for a in moved)
    return equation(step.symbol, rules.signed(s, -d(s.J, s.u)), rules.signed(s, -paths))


def factors(step: Step, letters: Notation) -> list[Formula]:
    """Each factor of the chain rule, worked out."""
    s, graph = parts.site_of(step), network_graph(parts.site_of(step).plan)
    if step.role == "grad":
        return [
            *factors(graph.steps[s.delta.name], letters),
            equation(partial(s.J, s.u, letters), rules.signed(s, -s.delta)),
            equation(partial(s.u, s.w, letters), s.source),
        ]
    lines = []
    for n in [s.at(i=k) for k in s.plan.neurons(s.l)] if s.f == "softmax" else [s]:
        pull = rules.back(n).put({n.e.name: rules.error(n)})
        moves = rules.slope(s) if s.f != "softmax" else n.a * (int(n == s) - s.a)
        lines += [
            equation(partial(s.J, n.a, letters), rules.signed(s, -pull)),
            equation(partial(n.a, s.u, letters), moves),
        ]
    return lines
