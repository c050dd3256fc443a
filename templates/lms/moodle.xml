<?xml version="1.0" encoding="UTF-8"?>
{% macro rich(tag, text) %}
    <{{ tag }} format="html">
      <text>{{ text.html }}</text>
{% for name, content in text.files.items() %}
      <file name="{{ name }}" path="/" encoding="base64">{{ content }}</file>
{% endfor %}
    </{{ tag }}>
{%- endmacro %}
<quiz>
{% if instructions %}
  <question type="category">
    <category><text>{{ home }}</text></category>
  </question>
  <question type="description">
    <name><text>Instructions</text></name>
{{ rich("questiontext", instructions) }}
  </question>
{% endif %}
{% for category, questions in categories %}
  <question type="category">
    <category><text>{{ category }}</text></category>
  </question>
{% for each in questions %}
  <question type="{{ "essay" if each.lines else "cloze" }}">
    <name><text>{{ each.name }}</text></name>
{{ rich("questiontext", each.question) }}
{{ rich("generalfeedback", each.solution) }}
{% if each.lines %}
{{ rich("graderinfo", each.solution) }}
    <responseformat>editor</responseformat>
    <responserequired>1</responserequired>
    <responsefieldlines>{{ each.lines }}</responsefieldlines>
    <attachments>0</attachments>
{% endif %}
    <penalty>0.3333333</penalty>
    <hidden>0</hidden>
  </question>
{% endfor %}
{% endfor %}
</quiz>
