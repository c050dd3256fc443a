<?xml version="1.0" encoding="UTF-8"?>
{% macro field(label, entry) -%}
<qtimetadatafield><fieldlabel>{{ label }}</fieldlabel><fieldentry>{{ entry }}</fieldentry></qtimetadatafield>
{%- endmacro %}
{% macro material(html) -%}
<material><mattext texttype="text/html">{{ html }}</mattext></material>
{%- endmacro %}
{% macro written(item, id, points) %}
{% set several = item.type == "multiple_answers_question" %}
<item ident="{{ id }}" title="{{ item.title }}">
  <itemmetadata><qtimetadata>
    {{ field("question_type", item.type) }}
    {{ field("points_possible", points) }}
    {{ field("assessment_question_identifierref", id ~ "_bank") }}
  </qtimetadata></itemmetadata>
  <presentation>
    {{ material(item.html) }}
{% if item.options %}
    <response_lid ident="response1" rcardinality="{{ "Multiple" if several else "Single" }}"><render_choice>
{% for option in item.options %}
      <response_label ident="{{ id }}_{{ loop.index }}">{{ material(option.html) }}</response_label>
{% endfor %}
    </render_choice></response_lid>
{% else %}
    <response_str ident="response1" rcardinality="Single"><render_fib{% if item.range %} fibtype="Decimal"{% endif %}><response_label ident="answer1"/></render_fib></response_str>
{% endif %}
  </presentation>
  <resprocessing>
    <outcomes><decvar maxvalue="100" minvalue="0" varname="SCORE" vartype="Decimal"/></outcomes>
    <respcondition continue="Yes">
      <conditionvar><other/></conditionvar>
      <displayfeedback feedbacktype="Response" linkrefid="general_fb"/>
    </respcondition>
{% for option in item.options %}
{% if option.feedback %}
    <respcondition continue="Yes">
      <conditionvar><varequal respident="response1">{{ id }}_{{ loop.index }}</varequal></conditionvar>
      <displayfeedback feedbacktype="Response" linkrefid="{{ id }}_{{ loop.index }}_fb"/>
    </respcondition>
{% endif %}
{% endfor %}
    <respcondition continue="No">
      <conditionvar>
{% if item.range %}
        <vargte respident="response1">{{ item.range[0] }}</vargte>
        <varlte respident="response1">{{ item.range[1] }}</varlte>
{% elif several %}
        <and>
{% for option in item.options %}
{% set chosen %}<varequal respident="response1">{{ id }}_{{ loop.index }}</varequal>{% endset %}
          {% if option.right %}{{ chosen }}{% else %}<not>{{ chosen }}</not>{% endif %}

{% endfor %}
        </and>
{% else %}
{% for option in item.options %}
{% if option.right %}
        <varequal respident="response1">{{ id }}_{{ loop.index }}</varequal>
{% endif %}
{% else %}
        <other/>
{% endfor %}
{% endif %}
      </conditionvar>
{% if item.range or item.options %}
      <setvar action="Set" varname="SCORE">100</setvar>
{% endif %}
    </respcondition>
  </resprocessing>
  <itemfeedback ident="general_fb"><flow_mat>{{ material(item.solution) }}</flow_mat></itemfeedback>
{% for option in item.options %}
{% if option.feedback %}
  <itemfeedback ident="{{ id }}_{{ loop.index }}_fb"><flow_mat>{{ material(option.feedback) }}</flow_mat></itemfeedback>
{% endif %}
{% endfor %}
</item>
{%- endmacro %}
<questestinterop xmlns="http://www.imsglobal.org/xsd/ims_qtiasiv1p2">
<assessment ident="{{ ident }}" title="{{ title }}">
<qtimetadata>{{ field("cc_maxattempts", 1) }}</qtimetadata>
<section ident="root_section">
{% for group, items in groups %}
{% set group_id = ident ~ "_" ~ loop.index %}
<section ident="{{ group_id }}" title="{{ group.title }}">
<selection_ordering><selection>
  <selection_number>{{ group.picks }}</selection_number>
  <selection_extension><points_per_item>{{ group.points | round(6) }}</points_per_item></selection_extension>
</selection></selection_ordering>
{% for item in items %}
{{ written(item, group_id ~ "_" ~ loop.index, group.points | round(6)) }}
{% endfor %}
</section>
{% endfor %}
</section>
</assessment>
</questestinterop>
