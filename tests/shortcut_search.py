"""A search for the best sheet that takes no working. It knows the marker only by its scores.

A recipe fills every box of one role in the same way: with a constant, a small value or a copy.
"""

from random import Random
from statistics import mean

from pen_and_paper import first_value, role_of, target_of


def _row_before(name, sheet):
    """The same quantity in the row or the recall before."""
    same = [text for other, text in sheet.items() if _stem(other) == _stem(name)]
    return same[-1] if same else None


def _stem(name):
    head, _, rest = name.partition("_")
    return rest if head == "next" or (head[0] == "t" and head[1:].isdigit()) else name


def _small(file, name, units):
    return units * 10 ** -file.get("digits", 4) * Random(name).uniform(0.8, 1.2)


FILLERS = {
    **{str(c): lambda *_, c=c: c for c in (0, 1, -1, 0.5, -0.5, 0.1, -0.2, 0.01, 1.5, 4, 9)},
    **{
        f"{units} units": lambda file, name, _, units=units: _small(file, name, units)
        for units in (1, -6, 6, 30)
    },
    "its given": lambda file, name, _: first_value(file, name),
    "its given, nudged": lambda file, name, _: first_value(file, name) + _small(file, name, 5),
    "the target": lambda file, name, _: target_of(file, name),
    "the rate": lambda file, *_: file.get("rate", 0),
    "the box before": lambda _, __, sheet: [0, *sheet.values()][-1],
    "the row before": lambda file, name, sheet: _row_before(name, sheet) or first_value(file, name),
}


def filled(file, recipe, choices):
    """`choices` has the options of each question that has any: those are guessed."""
    sheet = {}
    for name in file["ask"]:
        if name not in choices:
            sheet[name] = f"{float(FILLERS[recipe[role_of(name)]](file, name, sheet)):.9f}"
    guesses = {name: Random(f"{name} {file}").choice(keys) for name, keys in choices.items()}
    return sheet | guesses


def share(recipe, variants):
    """The mean share of full marks. A variant is an exercise with its file's table."""
    shares = []
    for exercise, file in variants:
        choices = {q.name: [key for key, _ in q.choices] for q in exercise.questions if q.choices}
        sheet = filled(file, dict.fromkeys(map(role_of, file["ask"]), "0") | recipe, choices)
        if "class" in map(role_of, sheet):  # the targets' own class can be copied
            sheet |= _classes_of_targets(file)
        report = exercise.mark(sheet)
        shares.append(report.score / report.max)
    return mean(shares)


def _classes_of_targets(file):
    classes = {}
    for t, d in enumerate(file["d"], 1):
        order = "".join(str(n + 1) for n in sorted(range(len(d)), key=lambda n: -d[n]))
        signs = "".join(str(int(target > 0)) for target in d)
        classes[f"t{t}_class"] = {"sign": signs, "winner": order[0]}.get(file["reading"], order)
    return classes


def best_recipe(variants, rng, starts):
    """Climb from a few recipes, changing one role at a time."""
    roles = list(dict.fromkeys(role_of(name) for _, file in variants for name in file["ask"]))
    copying = {role: "the row before" if "w" in role or "next" in role else "0" for role in roles}
    found = []
    for n in range(starts):
        recipe = {role: rng.choice(list(FILLERS)) for role in roles} if n else copying
        for role in [*roles, *roles[:-1]]:
            recipe = max((recipe | {role: f} for f in FILLERS), key=lambda r: share(r, variants))
        found.append(recipe)
    return max(found, key=lambda recipe: share(recipe, variants))
