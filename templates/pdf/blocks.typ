{# One macro for each block. `show` and `quoted` give Typst values, so text stays text.
   NEXT starts a piece: see main.typ. #}

{% macro blocks(items, score="none", digits=0) %}
{% for block, leads_in in laid_out(items, digits) %}
{% if leads_in %}
{{ NEXT }}lead-in({{ piece(block, score, digits) }})
{% else %}
{{ NEXT }}{{ piece(block, score, digits) }}
{% endif %}
{% endfor %}
{% endmacro %}

{% macro piece(block, score, digits) %}
{% set kind = kind_of(block) %}
{% if kind == "Heading" and block.level == 1 %}
problem({{ show(block.text) }}, {{ score }})
{% elif kind == "Heading" %}
section({{ show(block.text) }})
{% elif kind == "Paragraph" %}
par({{ show(block.text) }})
{% elif kind == "Bullets" %}
{{ "panel(" ~ show(block.title) ~ ", " if block.title else "bullets(" }}{{ each(block.items) }})
{% elif kind == "Formulas" %}
formulas({% for line in block.lines %}{{ sides(line) }}, {% endfor %})
{% elif kind == "Listing" %}
listing({{ quoted(block.text) }})
{% elif kind == "Markdown" %}
{{ markdown(block.source, block.images) }}
{% elif kind == "Steps" %}
steps({{ box_width(digits) }}mm, {% for question in block.questions %}({{ show(question.label) }}, {{ quoted(question.name) }}), {% endfor %})
{% elif kind == "Question" %}
{{ question(block, digits) }}
{% elif kind == "Givens" %}
side-by-side({% for table in block.tables %}{{ givens(table) }}, {% endfor %})
{% elif kind == "Table" %}
{{ givens(block) }}
{% elif kind == "Worksheet" %}
{{ worksheet(block) }}
{% elif kind == "Room" %}
room({{ show(say("Working")) }}, {{ block.lines }})
{% else %}
picture({{ picture(block) }}, {{ show(block.caption) }})
{% endif %}
{% endmacro %}

{% macro each(inlines) %}{% for inline in inlines %}{{ show(inline) }}, {% endfor %}{% endmacro %}

{% macro question(asked, digits) %}
{% set head = show(asked.label) ~ ", " ~ quoted(asked.name) ~ ", " ~ is_long(asked) | lower %}
{% if asked.choices %}
choices({{ head }}, {{ show(say("Mark all that apply.") if asked.form == "several" else "") }}, {{ option_columns(asked) }}, {{ options(asked) }})
{% elif asked.form == "formula" %}
formula-answer({{ head }})
{% elif asked.form == "open" %}
open-answer({{ head }}, {{ asked.lines }})
{% else %}
number-answer({{ head }}, {{ box_width(digits) }}mm)
{% endif %}
{% endmacro %}

{% macro options(asked) -%}
{% for key, text in asked.choices %}option({{ quoted(asked.name) }}, {{ quoted(key) }}, {{ quoted(key if key.isdigit() else "") }}, {{ show(text) }}), {% endfor %}
{%- endmacro %}

{% macro cell(item) -%}
{% if kind_of(item) != "Question" %}{{ show(item) }}
{%- elif item.choices %}options-cell({{ quoted(item.name) }}, {{ 2 if item.choices | length == 2 else 1 }}, {{ options(item) }})
{%- else %}slot-cell({{ quoted(item.name) }})
{%- endif %}
{%- endmacro %}

{% macro givens(table) -%}
givens({{ show(table.caption) }}, ({{ each(table.head) }}), {% for row in table.rows %}{{ each(row) }}{% endfor %})
{%- endmacro %}

{% macro worksheet(sheet) %}
worksheet({{ show(sheet.table.caption) }}, ({% for width in sheet.widths %}{{ width }}, {% endfor %}), ({{ each(sheet.table.head) }}),
{% for row in sheet.table.rows %}
{% for item in row %}{{ cell(item) }}, {% endfor %}

{% endfor %}
)
{% endmacro %}
