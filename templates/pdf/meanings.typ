{% extends "pdf/booklet.typ" %}
{% block content %}
{{ NEXT }}section({{ show(say("How to mark")) }})
{{ NEXT }}bullets({{ parts.each([
  say("Find the student's pages by their name, and check that the variant code is the one on their paper."),
  say("An answer is right when it is within the ± of the value given: that is as far as honest rounding can move it."),
  say("A mistake costs only its own step. After one, work the later steps from the student's own values, or type the answers in and let backprop-kit do it."),
  say("The wrong values are what each mistake gives when all before it is right."),
]) }})
{% if meanings %}
{{ NEXT }}section({{ show(say("What the mistakes mean, in words for the student")) }})
{{ NEXT }}meanings({% for (id, _), hint in meanings %}tag({{ quoted(id) }}), {{ show(hint) }}, {% endfor %})
{% endif %}
{% endblock %}
