#import "style.typ": *
#show: booklet.with({{ quoted(language) }}, {{ quoted(plain(title)) }}, {{ quoted(size) }})
{% block setup %}{% endblock %}
#foot({{ show(foot) }})
#masthead({{ show(kicker) }}, {{ show(title) }}, {{ show(byline) }})
{% if sitter %}
#candidate({{ show(say("Name")) }}, {{ quoted(sitter[0]) }}, {{ quoted(sitter[1]) }}, {% block score %}none{% endblock %})
{% endif %}
{% block content %}{{ parts.blocks(blocks, digits=digits) }}{% endblock %}
