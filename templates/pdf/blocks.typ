{# One macro for each block. `show` and `quoted` give Typst values, so text stays text. #}

{% macro blocks(items) %}
{% for block in laid_out(items) %}
{% set kind = kind_of(block) %}
{% if kind == "Heading" %}
#{{ "problem" if block.level == 1 else "section" }}({{ show(block.text) }})
{% elif kind == "Paragraph" %}
#par({{ show(block.text) }})
{% elif kind == "Bullets" %}
#{{ "panel(" ~ show(block.title) ~ ", " if block.title else "bullets(" }}{{ each(block.items) }})
{% elif kind == "Formulas" %}
#formulas({{ "true" if kind_of(loop.nextitem) == "Steps" else "false" }}, {% for line in block.lines %}{{ sides(line) }}, {% endfor %})
{% elif kind == "Listing" %}
#listing({{ quoted(block.text) }})
{% elif kind in ("Network", "Plot") %}
{% set picture = drawn(block) %}
#picture({{ quoted(picture.svg) }}, {{ picture.width }}, {{ quoted(picture.alt) }}, {{ show(block.caption) }})
{% elif kind == "Steps" %}
#steps({% for question in block.questions %}({{ show(question.label) }}, {{ quoted(question.name) }}), {% endfor %})
{% elif kind == "Question" %}
{{ question(block) }}
{% elif kind == "Givens" %}
#side-by-side({% for table in block.tables %}{{ givens(table) }}, {% endfor %})
{% elif kind == "Table" %}
#{{ givens(block) }}
{% elif kind == "Worksheet" %}
{{ worksheet(block) }}
{% else %}
#room({{ show(say("Working")) }}, {{ block.lines }})
{% endif %}
{% endfor %}
{% endmacro %}

{% macro each(inlines) %}{% for inline in inlines %}{{ show(inline) }}, {% endfor %}{% endmacro %}

{% macro question(asked) %}
{% set head = show(asked.label) ~ ", " ~ quoted(asked.name) %}
{% if asked.form == "choice" %}
#choices({{ head }}, {{ option_columns(asked) }}, {% for key, text in asked.choices %}option({{ quoted(key if key.isdigit() else "") }}, {{ show(text) }}), {% endfor %})
{% else %}
#answer({{ head }}, {{ "4, 100%" if asked.form == "formula" else "2, 30mm" }})
{% endif %}
{% endmacro %}

{% macro givens(table) -%}
givens({{ show(table.caption) }}, ({{ each(table.head) }}), {% for row in table.rows %}{{ each(row) }}{% endfor %})
{%- endmacro %}

{% macro worksheet(sheet) %}
#worksheet({{ show(sheet.table.caption) }}, ({% for width in sheet.widths %}{{ width }}, {% endfor %}), ({{ each(sheet.table.head) }}),
{% for row in sheet.table.rows %}
{% for cell in row %}{{ "cell(" ~ quoted(cell.name) ~ ")" if kind_of(cell) == "Question" else show(cell) }}, {% endfor %}

{% endfor %}
)
{% endmacro %}
