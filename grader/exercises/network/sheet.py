"""The parts that sheets, solutions and feedback on a network have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from backprop_kit.grader.core import rules
from backprop_kit.grader.core.convention import Activation
from backprop_kit.grader.core.formula import Formula, Symbol, call, equation, vector
from backprop_kit.grader.core.report import Report
from backprop_kit.grader.core.site import Plan, Site
from backprop_kit.grader.exercises.network.exercise import Networked
from backprop_kit.grader.text.blocks import (
    Block,
    Boxes,
    Formulas,
    Heading,
    Network,
    Place,
    Question,
    Table,
)
from backprop_kit.grader.text.translation import Inline, Locale, Phrase, listed, say
from backprop_kit.grader.trace.graph import Graph, Step
from backprop_kit.grader.trace.network import WEIGHT_ROLES, step_at

ACTIVATIONS: dict[Activation, Phrase] = {
    "sigmoid": say("sigmoid"),
    "tanh": say("tanh"),
    "bipolar-sigmoid": say("bipolar sigmoid"),
    "linear": say("linear"),
    "relu": say("ReLU"),
    "softmax": say("softmax"),
    "step": say("step"),
    "sign": say("sign"),
}


def site_of(step: Step) -> Site:
    assert step.site
    return step.site


def place_of(step: Step) -> Place:
    s = site_of(step)
    return (s.l, int(s.i), int(s.j)) if step.role in WEIGHT_ROLES else (s.l, int(s.i))


@lru_cache(maxsize=2**12)
def question(step: Step) -> Question:
    s, place = site_of(step), place_of(step)
    uses: list[Place] = []
    if step.role == "u" or (step.role == "a" and s.f in ("linear", "relu")):
        uses = [(*place, j) for j in s.plan.sources(s.l)]
        uses += [(s.l - 1, j) for j in s.plan.neurons(s.l - 1)]
    elif step.role in WEIGHT_ROLES:
        uses = [place[:2], (s.l - 1, place[2])]
    elif step.role in ("back", "delta") and not s.is_output:
        uses = [p for k in s.plan.neurons(s.l + 1) for p in [(s.l + 1, k, place[1]), (s.l + 1, k)]]
    return Question(step.name, step.symbol, place=place, uses=uses, topic=step.skill)


def boxes(steps: Sequence[Step]) -> Boxes:
    """Boxes for a phase's steps, neuron by neuron."""
    in_order = sorted(steps, key=lambda step: (step.role in ("e", "J"), place_of(step)[:2]))
    questions = list(map(question, in_order))
    in_a_row = sum(q.place[:2] == questions[0].place[:2] for q in questions)
    return Boxes(questions, 3 if in_a_row % 3 == 0 else 2)


@lru_cache(maxsize=2**8)
def general(role: str, site: Site) -> Formula:
    """The rule for any neuron of a layer, as a sheet prints it."""
    s = site.at(i="i", j="j" if site.j else 0)
    step = step_at(role, s)
    minor = {
        "delta": ["back"] if s.f == "softmax" else ["back", "slope"],
        "new_w": [] if s.plan.momentum else ["dw"],
    }
    graph = Graph.of([*(step_at(part, s) for part in minor.get(role, [])), step])
    return graph.working(step.name, ())


def general_rules(steps: Iterable[Step]) -> list[Formula]:
    """The general rules behind some steps, each once. A second recall needs none of its own."""
    needed: dict[tuple[str, int, bool], Site] = {}
    for step in steps:
        s = site_of(step).at(turn=min(step.turn, 1))  # every presentation has the same rules
        before = {"a": ["u"], "new_w": ["dw"] if s.plan.momentum else []}.get(step.role, [])
        if step.role == "grad" and s.plan.batched:
            needed.setdefault(("share", s.l, not s.j), s.at(turn=1))
        for role in [] if s.again or step.role in ("e", "J") else [*before, step.role]:
            needed.setdefault((role, s.l, role in WEIGHT_ROLES and not s.j), s)
    return [general(role.replace("share", "grad"), s) for (role, _, _), s in needed.items()]


def weights_of(plan: Plan, turn: int = 0) -> Iterator[Site]:
    for l in range(1, plan.depth + 1):
        for i in plan.neurons(l):
            yield from (Site(plan, l, i, j, turn) for j in plan.sources(l))


def diagram(exercise: Networked, report: Report | None = None) -> Network:
    """The network with its givens or, given a report, with the student's first wrong step."""
    plan, givens = exercise.plan, exercise.givens
    labels: dict[Place, Inline] = {
        (s.l, int(s.i), int(s.j)): givens[s.first_w.name] for s in weights_of(plan)
    }
    x, d = exercise.patterns[0] if not plan.turns else ((), ())
    labels |= {(0, i): value for i, value in enumerate(x, 1)}
    steps = exercise.graph.steps
    marks = [mark for mark in report.marks if mark.name in steps] if report else []
    for mark in marks:
        if (step := steps[mark.name]).role == "a" and site_of(step).prefix == "" and mark.read:
            labels[place_of(step)] = mark.read
    wrong = [steps[mark.name] for mark in marks if mark.verdict == "wrong"]
    if not wrong:
        return Network(plan, labels, d)
    caption = say("Your first wrong step, {step}, is marked ✗.", step=wrong[0].symbol)
    return Network(plan, labels, d, [place_of(wrong[0])], caption=caption)


def weight_tables(exercise: Networked) -> list[Block]:
    """The givens again, by name, for a network too dense to read and for screen readers."""
    plan, givens = exercise.plan, exercise.givens
    first = exercise.turns[0]

    def table(l: int, symbol: Callable[[Site], Symbol], caption: Inline) -> Table:
        head = [symbol(Site(plan, l, "i", j, first)) for j in plan.sources(l)]
        rows: list[list[Inline | Question]] = [
            [i, *(givens[symbol(Site(plan, l, i, j, first)).name] for j in plan.sources(l))]
            for i in plan.neurons(l)
        ]
        return Table([Symbol("i"), *head], rows, caption)

    tables: list[Block] = []
    for l in range(1, plan.depth + 1):
        tables.append(table(l, lambda s: s.first_w, layer_title(plan, l, exercise.locale)))
        if plan.momentum:
            tables.append(table(l, lambda s: s.last_dw, say("Previous changes")))
    return tables


def layer_title(plan: Plan, l: int, locale: Locale) -> Phrase:
    n, activation = l + locale.letters.input_layer, ACTIVATIONS[plan.activations[l - 1]]
    return say("Layer {n}: {activation}", n=n, activation=activation)


def network_terms(plan: Plan) -> list[Inline]:
    """How to read the weights, and what each activation is."""
    u, s = Symbol("u"), Site(plan, 1, "i", "j")
    tie = plan.convention.step_at_zero
    test = equation(u, 0, relation="≥" if tie else ">")
    sigma = equation(call("sigmoid", u), rules.sigmoid(u))
    meanings: dict[Activation, Inline] = {
        "sigmoid": say("The sigmoid is {sigma}.", sigma=sigma),
        "bipolar-sigmoid": say(
            "The bipolar sigmoid is {f}, where {sigma}.",
            f=rules.activate(s, "bipolar-sigmoid", u),
            sigma=sigma,
        ),
        "relu": say("The rectifier is {relu}.", relu=equation(call("relu", u), call("max", 0, u))),
        "step": say("{step} is 1 when {test}, and 0 otherwise.", step=call("step1", u), test=test),
        "sign": say(
            "{sign} is +1 when {test}, and −1 otherwise.", sign=call("sign1", u), test=test
        ),
    }
    terms: list[Inline] = [
        say(
            "The weight {weight} leads to neuron {to} from unit {source} of the layer before.",
            weight=s.w,
            to=Symbol("i"),
            source=Symbol("j"),
        )
    ]
    if any(plan.biased):
        bias = s.at(j=0).w
        terms.append(
            say(
                "The threshold {symbol} is subtracted: it is a weight on the input −1.", symbol=bias
            )
            if plan.convention.bias == "threshold"
            else say("The bias {symbol} is added: it is a weight on the input +1.", symbol=bias)
        )
        if not plan.convention.train_bias and plan.learning != "none":
            terms.append(say("Biases and thresholds are fixed: they are not trained."))
    return terms + [meanings[f] for f in dict.fromkeys(plan.activations) if f in meanings]


def turn_table(exercise: Networked, names: Iterable[str], targets: Sequence[int]) -> Table:
    """A row for each presentation, with its givens and a box for each step asked for."""
    plan = exercise.plan
    rows: dict[int, dict[str, Step]] = {turn: {} for turn in exercise.turns}
    columns: dict[str, Step] = {}
    for name in names:
        step = exercise.graph.steps[name]
        column = name.removeprefix(f"t{step.turn}_")
        rows[step.turn if step.turn else exercise.turns[-1]][column] = step
        columns.setdefault(column, step)
    head: list[Inline] = [say("No.")]
    head += [Site(plan, 0, i).a for i in plan.neurons(0)]
    head += [Site(plan, plan.depth, i).d for i in targets]
    body: list[list[Inline | Question]] = [
        [
            turn or 1,
            *x,
            *(d[i - 1] for i in targets),
            *(question(rows[turn][c]) if c in rows[turn] else "" for c in columns),
        ]
        for turn, (x, d) in zip(exercise.turns, exercise.patterns, strict=True)
    ]
    return Table([*head, *(step.symbol for step in columns.values())], body)


def pattern_text(exercise: Networked, turn: int) -> Inline:
    x, d = exercise.patterns[max(turn, 1) - 1]
    sides: list[Inline] = [equation(Symbol("x"), vector(x))]
    if d:
        sides.append(equation(Symbol("d"), vector(d)))
    return listed(sides)


def worked_by_turn(exercise: Networked) -> list[Block]:
    blocks: list[Block] = []
    for turn, names in groupby(exercise.workings(), lambda name: exercise.graph.steps[name].turn):
        if turn:
            title = say("Pattern {n}: {pattern}", n=turn, pattern=pattern_text(exercise, turn))
            blocks.append(Heading(title))
        blocks.append(Formulas([exercise.worked(name) for name in names]))
    return blocks
