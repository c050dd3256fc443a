{% extends "pdf/booklet.typ" %}
{% block content %}
{% for problem in problems %}
{% if problem.title %}
#section({{ show(problem.title) }})
{% endif %}
#answers({{ show(problem.remark) }}, {{ show(say("Answer")) }}, {{ show(say("Common wrong values")) }},
{% for row in problem.rows %}
{{ quoted(row.name) }}, {{ show(row.label) }},
{% if row.form == "formula" %}
wide({{ show(row.answer) }}, {% for value, meaning in row.wrong %}({{ show(value) }}, {{ show(meaning) }}), {% endfor %}),
{% elif row.form == "choice" %}
right-answer({{ show(row.answer) }}), "", wrong-options({% for value, meaning in row.wrong %}({{ show(value) }}, {{ show(meaning) }}), {% endfor %}),
{% else %}
right-answer({{ show(row.answer) }}), {{ quoted(row.allowance) }}, {{ quoted(row.wrong | map("join", "\u00a0") | join(";\u2002")) }},
{% endif %}
{% endfor %}
)
{% endfor %}
{% endblock %}
