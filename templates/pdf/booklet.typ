#import "style.typ": *
#show: booklet.with({{ quoted(language) }}, {{ quoted(plain(title)) }})
#foot({{ show(foot) }})
#masthead({{ show(kicker) }}, {{ show(title) }}, {{ show(byline) }})
{% if sitter %}
#candidate({{ show(say("Name")) }}, {{ quoted(sitter[0]) }}, {{ quoted(sitter[1]) }})
{% endif %}
{% block content %}{{ parts.blocks(blocks) }}{% endblock %}
