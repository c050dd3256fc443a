{# One macro for each block. `show` and `quoted` give Typst values, so text stays text. #}

{% macro blocks(items) %}
{% for block in laid_out(items) %}
{% set kind, following = kind_of(block), loop.nextitem | default(none) %}
{% if kind == "Heading" %}
#{{ "problem" if block.level == 1 else "section" }}({{ show(block.text) }})
{% elif kind == "Paragraph" %}
{# A task stays with the picture or the boxes that follow it. #}
#{{ "par" if kind_of(following) in ("Heading", "Paragraph", "NoneType") else "lead-in" }}({{ show(block.text) }})
{% elif kind == "Bullets" %}
#{{ "panel(" ~ show(block.title) ~ ", " if block.title else "bullets(" }}{{ each(block.items) }})
{% elif kind == "Formulas" %}
#formulas({{ "true" if kind_of(following) == "Steps" else "false" }}, {% for line in block.lines %}{{ sides(line) }}, {% endfor %})
{% elif kind == "Listing" %}
#listing({{ quoted(block.text) }})
{% elif kind == "Markdown" %}
#{{ markdown(block.source) }}
{% elif kind in ("Network", "Plot") %}
{% set picture = drawn(block) %}
#picture({{ quoted(picture.svg) }}, {{ picture.width }}, {{ picture.height }}, {{ quoted(picture.alt) }}, {{ show(block.caption) }})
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
#{{ "formula-answer" if asked.form == "formula" else "number-answer" }}({{ head }})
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
