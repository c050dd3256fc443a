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
{% for category, clozes in categories %}
  <question type="category">
    <category><text>{{ category }}</text></category>
  </question>
{% for cloze in clozes %}
  <question type="cloze">
    <name><text>{{ cloze.name }}</text></name>
{{ rich("questiontext", cloze.question) }}
{{ rich("generalfeedback", cloze.solution) }}
    <penalty>0.3333333</penalty>
    <hidden>0</hidden>
  </question>
{% endfor %}
{% endfor %}
</quiz>
