{% extends "pdf/booklet.typ" %}
{% block body %}
for-scanning({{ code_side }}pt, {{ code_inset }}pt, {{ code_pixels }}, {{ show((
  say("Write one answer in each box, in dark ink. To correct it, cross it out and write the new one beside it."),
  " ",
  say("Mark an option with a cross. To take that back, strike through the whole option."),
  " ",
  say("Keep the corners clear."),
)) }}, body)
{% endblock %}
{# Where no problem has a heading to stand in, the score box is beside the name. #}
{% block score %}{{ "none" if has_problems else show(say("Score")) }}{% endblock %}
{% block content %}
{{ parts.blocks(preamble) }}
{{ parts.blocks(blocks, show(say("Score")), digits) }}
{% endblock %}
