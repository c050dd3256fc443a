"""Edits that change, drop, move or add a statement, in rounds from the likeliest."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, product

from backprop_kit.grader.code.repair.routines import IT, Edit, Place, holds_itself
from backprop_kit.grader.code.repair.small_edits import SIGNS, called, text
from backprop_kit.grader.code.repair.vocabulary import COPY, FLOATS
from backprop_kit.grader.code.repair.wording import Wording

_LOOPS = (ast.For, ast.While)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr)


class Body:
    """The statements of one routine."""

    def __init__(self, places: Sequence[Place], wording: Wording) -> None:
        self.places, self.wording = places, wording
        self.statements = [place for place in places if isinstance(place.node, ast.stmt)]

    def block(self, place: Place) -> list[Place]:
        return [p for p in self.statements if p.owner is place.owner and p.field == place.field]

    def inside(self, place: Place) -> list[Place]:
        return [p for p in self.statements if p.owner is place.node and p.field == "body"]

    @cached_property
    def targets(self) -> list[str]:
        """All that it assigns to, and the attributes that its class does."""
        nodes = [*self.wording.nodes, *self.wording.relatives]
        stored = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
        own = [n for n in stored if isinstance(n, ast.Attribute) or n in self.wording.nodes]
        plain = (ast.unparse(n) for n in own if not isinstance(n, ast.Tuple | ast.List))
        return [t for t in dict.fromkeys([*plain, *self.wording.parameters]) if t != "self"]

    def after(self, cost: float, place: Place, statement: str) -> Edit:
        """A missing statement is shown by the lines on either side of the gap."""
        block = self.block(place)
        last = [p for p in self.statements if p.node.lineno <= place.node.end_lineno][-1]
        following = block[block.index(place) + 1 :][:1]
        lines = (last.line, *(p.line for p in following))
        return Edit(cost, ((place, f"{IT}\n{statement}"),), lines)

    def before(self, cost: float, place: Place, statement: str) -> Edit:
        earlier = [p.line for p in self.statements if p.line < place.line][-1:]
        return Edit(cost, ((place, f"{statement}\n{IT}"),), (place.line, *earlier))

    def are_linked(self, one: Place, other: Place) -> bool:
        """Whether they have a variable in common, so that their order may matter."""
        own, theirs = ({*re.findall(r"\w+", place.source)} for place in (one, other))
        return not (own & theirs).isdisjoint(self.wording.variables)


def _moved(cost: float, places: Sequence[Place], to: Place, form: str) -> Edit:
    statements = "\n".join(place.source for place in places)
    changes = (*((place, "pass") for place in places), (to, form.format(statements)))
    return Edit(cost, changes, (places[0].line,))


_BEFORE, _AFTER = f"{{}}\n{IT}", f"{IT}\n{{}}"


def _assignment(node: ast.stmt) -> tuple[str, str, str] | None:
    """The target, the sign and the value."""
    match node:
        case ast.Assign([target], value):
            return ast.unparse(target), "=", text(value)
        case ast.AugAssign(target, operator, value):
            return ast.unparse(target), f"{SIGNS.get(type(operator), '+')}=", text(value)
    return None


def _first(body: Body, place: Place) -> Iterator[Edit]:
    """Another kind of assignment, no statement, its missing counterpart, or another indent."""
    node, block = place.node, body.block(place)
    if not isinstance(node, ast.Return):
        yield Edit.of(0.45, place, "pass")
    if parts := _assignment(node):
        target, sign, value = parts
        for other in {"=": "+= -= *=", "*=": "= /= +=", "/=": "= *="}.get(sign, "+= -= =").split():
            if other != sign:
                yield Edit.of(0.2, place, f"{target} {other} {value}")
        if sign == "=":
            yield Edit.of(0.5, place, f"{target}[:] = {value}")
            yield Edit.of(0.4, place, f"{target} += -{target} + {value}")
        else:
            yield Edit.of(0.3, place, f"{target} = {target} {sign[:-1]} {value}")
            yield Edit.of(0.4, place, f"{target} = -{value}")
    if isinstance(node, ast.Expr):  # its result is thrown away
        names = dict.fromkeys(re.findall(r"[A-Za-z_][\w.]*", place.source))
        kept = [name for name in names if name in body.targets]
        for target in [*kept, *(f"{a}, {b}" for a, b in combinations(kept, 2))]:
            yield Edit.of(0.3, place, f"{target} = {place.source}")
    if isinstance(node, ast.Break | ast.Continue):
        yield Edit.of(0.3, place, "break" if isinstance(node, ast.Continue) else "continue")
    if isinstance(node, ast.If):
        yield Edit.of(0.5, place, "\n".join(map(ast.unparse, node.body)))
    yield from _unpacked_otherwise(place)
    if isinstance(node, (*_SIMPLE, ast.For)):
        for statement in dict.fromkeys(_counterparts(body, place)):
            yield body.after(0.8, place, statement)
            if place.above and isinstance(place.owner, _LOOPS):
                yield body.after(0.9, place.above, statement)
    n = block.index(place)
    if place.above and not isinstance(place.owner, ast.FunctionDef):
        yield _moved(0.3 if place is block[-1] else 0.6, block[n:], place.above, _AFTER)
        yield _moved(0.5, [place], place.above, _BEFORE)
    if n and (inner := body.inside(block[n - 1])):
        for end in range(n + 1, min(n + 4, len(block) + 1)):
            yield _moved(0.4, block[n:end], inner[-1], _AFTER)
    for following in block[n + 1 : n + 2]:
        swap = _moved(0.6, [place], following, _AFTER)
        yield swap._replace(lines=(place.line, following.line))
        for first in body.inside(following)[:1]:
            yield _moved(0.4, [place], first, _BEFORE)


def _unpacked_otherwise(place: Place) -> Iterator[Edit]:
    node = place.node
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    if target is None:
        return
    old = ast.unparse(target).strip("()")
    for a, b in combinations(re.findall(r"\w+", old) if isinstance(target, ast.Tuple) else (), 2):
        swap: dict[str, str] = {a: b, b: a}
        new = "".join(swap.get(piece, piece) for piece in re.split(r"(\w+)", old))
        yield Edit.of(0.4, place, place.source.replace(old, new, 1))


def _second(body: Body, place: Place) -> Iterator[Edit]:
    """Another target, a store or a division that is missing, or another place in the block."""
    yield from _other_targets(body, place, likely=True)
    yield from _scalings(body, place)
    yield from _stores(body, place)
    block = body.block(place)
    if isinstance(place.node, (*_SIMPLE, ast.If)):
        for other in block:
            if abs(block.index(other) - block.index(place)) > 1 and body.are_linked(place, other):
                form = _AFTER if block.index(other) > block.index(place) else _BEFORE
                move = _moved(1.5, [place], other, form)
                yield move._replace(lines=(place.line, other.line))
    if place is body.statements[0]:
        for name in body.wording.parameters:
            yield body.before(1.6, place, f"{name} = {FLOATS}({COPY}({name}))")


def _other_targets(body: Body, place: Place, likely: bool) -> Iterator[Edit]:
    if not (parts := _assignment(place.node)):
        return
    target, sign, value = parts
    related = {*body.wording.counterparts(target), *re.findall(r"[\w.]+", value)}
    for name in body.targets:
        is_related = name in related or name in value or f"self.{target}" == name
        if name != target and is_related == likely and not holds_itself(name, value):
            yield Edit.of(1.4 if likely else 2.6, place, f"{name} {sign} {value}")


def _scalings(body: Body, place: Place) -> Iterator[Edit]:
    """What has been added up, or changed in place, has still to be shared out."""
    parts = _assignment(place.node)
    if not parts or (parts[1] == "=" and parts[0].isidentifier()):
        return
    name = parts[0].partition("[")[0]
    assignments = filter(None, (_assignment(p.node) for p in body.statements))
    counts = [target for target, _, value in assignments if re.search(r"len\(|shape", value)]
    counts += [f"len({each})" for each in body.wording.parameters if each != "self"][:4]
    for count in (each for each in counts if "," not in each):
        yield body.after(1.3, place, f"{name} = {name} / {count}")


def _counterparts(body: Body, place: Place) -> Iterator[str]:
    """The statement for the biases beside that for the weights, say, perhaps without a factor."""
    sources = [place.source]
    for node in ast.walk(place.node):
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.MatMult):
            parts = (node.left, node.right)
            sources += [place.source.replace(ast.unparse(node), text(part)) for part in parts]
    for source, bias in product(sources[1:], ("[0]", "[-1]")):  # a bias kept among the weights
        if (moved := re.sub(r"\[[^][]+\](?= [-+]?=)", bias, source)) != source:
            yield moved
    for renamed in (each for source in sources for each in body.wording.counterparts(source)):
        yield renamed
        yield re.sub(r"\[\w+\]", "", renamed)
        yield re.sub(r"(\[\w+\])\[\w+\]", r"\1", renamed)


def _stores(body: Body, place: Place) -> Iterator[Edit]:
    """A value is kept, put back or set back where the student forgot to."""
    if not (parts := _assignment(place.node)):
        return
    target, sign, value = parts
    block = body.block(place)
    later = [p for p in block[block.index(place) :] if not isinstance(p.node, ast.Return)]
    nodes = ast.walk(place.node.value)
    kinds = ast.Attribute | ast.Subscript | ast.Name
    sources = dict.fromkeys(ast.unparse(node) for node in nodes if isinstance(node, kinds))
    for source in sources:
        if re.split(r"\W", source)[0] not in body.wording.variables:
            continue  # a store in a global would outlast its trial
        is_held = source.startswith("self.") or source.endswith("]")
        if source == value.strip("()") and is_held:  # as when a weight is nudged
            yield from (body.after(0.9, p, f"{source} = {target}") for p in later[1:])
        elif source != target and (is_held or source in body.wording.parameters):
            yield body.after(1.3, place, f"{source} = {target}")
    if sign in ("+=", "-=") and target.endswith("]"):
        for p, undone in product(later[1:], ("+=", "-=")):
            yield body.after(1.3, p, f"{target} {undone} {value}")
    if sign == "=" and not target.isidentifier():  # it was to be set only the first time
        yield Edit.of(
            1.2, place, f"try: {target}\nexcept (LookupError, AttributeError): {place.source}"
        )
    loop = place.above
    while loop and sign != "=":  # the total was never set back
        if isinstance(loop.node, _LOOPS):
            yield body.before(1.3, loop, f"{target} = 0")
        loop = loop.above
    if isinstance(place.owner, _LOOPS):  # the next pass was to start from it
        read = dict.fromkeys(re.findall(r"\w+", " ".join(p.source for p in block)))
        for name in (name for name in read if name in body.wording.variables and name != target):
            yield body.after(1.6, later[-1], f"{name} = {target}")


def _third(body: Body, place: Place) -> Iterator[Edit]:
    """The statement in another block, in its place or as well; or a stop."""
    yield from _other_targets(body, place, likely=False)
    block = body.block(place)
    if isinstance(place.node, _SIMPLE):
        for other in body.statements:
            others = body.block(other)
            if other is others[0] and other not in block:
                yield _moved(2.2, [place], other, _BEFORE)
                yield body.before(2.3, other, place.source)
            if other is not place and not isinstance(other.node, ast.Return):
                if other not in block:
                    yield _moved(2.4, [place], other, _AFTER)
                if other is others[-1] or isinstance(other.node, _LOOPS):
                    yield body.after(2.3, other, place.source)
    # A stop rule comes at the end of an epoch, or as soon as its error is noted.
    may_stop = place is block[-1] or called(getattr(place.node, "value", place.node)) == "append"
    if isinstance(place.owner, _LOOPS) and may_stop and not _is_nested(place):
        names = body.wording.variables
        unread = [name for name in names if not body.wording.read[name]]
        limits = [name for name in body.wording.parameters if name in unread]
        tests = [f"{a} < {b}" for a in names for b in limits] + [f"{a} == 0" for a in names]
        for test in [*tests, *unread]:
            yield body.after(2.5, place, f"if {test}: break")


def _is_nested(place: Place) -> bool:
    return bool(place.above and isinstance(place.above.owner, _LOOPS))


def _fourth(body: Body, place: Place) -> Iterator[Edit]:
    """A new statement that stores, resets or applies what is at hand."""
    block, wording = body.block(place), body.wording
    following = block[block.index(place) + 1 :]
    if isinstance(place.node, ast.Return):
        return
    parts = _assignment(place.node)
    is_last = not following or isinstance(following[0].node, ast.Return)
    unread = [name for name in wording.variables if not wording.read[name]]
    fresh = [parts[0]] if parts else []
    values = dict.fromkeys([*fresh, *unread, *(wording.variables if is_last else ())])
    attributes = (node for node in wording.nodes if isinstance(node, ast.Attribute))
    lists = [text(node.value) for node in attributes if node.attr == "append"]
    lists += [p[0] for s in body.statements if (p := _assignment(s.node)) and p[2] == "([])"]
    for value in values:
        cost = 3.1 if value in unread else 3.4
        for target in body.targets:
            if target != value and not holds_itself(target, value):
                yield body.after(cost, place, f"{target} = {value}")
                if value in unread or value in fresh:
                    yield body.after(cost, place, f"{target} += {value}")
                    yield body.after(cost, place, f"{target} -= {value}")
        for name in dict.fromkeys(lists):
            statement = f"{name}.append({value})"
            is_its_holder = any(p.source == f"{value}.append({name})" for p in body.statements)
            if not (is_its_holder or holds_itself(statement, value)):
                yield body.after(cost, place, statement)
    for target in body.targets if is_last or place is block[0] else ():
        for statement in (f"{target} = {target} * 0", f"{target} += 1"):
            yield (
                body.after(3.3, place, statement) if is_last else body.before(3.3, place, statement)
            )


ROUNDS: list[Callable[[Body, Place], Iterator[Edit]]] = [_first, _second, _third, _fourth]
