body => booklet({{ quoted(language) }}, {{ quoted(plain(title)) }}, {{ quoted(size) }}, {% block body %}body{% endblock %})
{{ NEXT }}foot({{ show(foot) }})
{{ NEXT }}masthead({{ show(kicker) }}, {{ show(title) }}, {{ show(byline) }})
{% if sitter %}
{{ NEXT }}candidate({{ show(say("Name")) }}, {{ quoted(sitter[0]) }}, {{ quoted(sitter[1]) }}, {% block score %}none{% endblock %})
{% endif %}
{% block content %}{{ parts.blocks(blocks, digits=digits) }}{% endblock %}
