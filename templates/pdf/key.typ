{% extends "pdf/booklet.typ" %}
{% block content %}
{% for problem in problems %}
{% if problem.title %}
{{ NEXT }}section({{ show(problem.title) }})
{% endif %}
{{ NEXT }}answers({{ show(problem.remark) }}, {{ show(say("Answer")) }}, {{ show(say("Common wrong values")) }},
{% for row in problem.rows %}
{% set start = [quoted(row.name), show(row.label), show(row.answer)] | join(", ") %}
{% if row.form == "number" %}
number-row({{ start }}, {{ quoted(row.allowance) }}, {{ quoted(row.wrong | map("join", "\u00a0") | join(";\u2002")) }}),
{% elif row.form == "open" %}
open-row({{ quoted(row.name) }}, {{ show(row.answer) }}),
{% else %}
long-row({{ start }}, {% for value, meaning in row.wrong %}({{ show(value) }}, {{ show(meaning) }}), {% endfor %}),
{% endif %}
{% endfor %}
)
{% endfor %}
{% endblock %}
