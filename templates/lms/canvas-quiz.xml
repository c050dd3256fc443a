<?xml version="1.0" encoding="UTF-8"?>
<quiz identifier="{{ ident }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
  <title>{{ title }}</title>
  <description>{{ text }}</description>
  <quiz_type>assignment</quiz_type>
  <points_possible>{{ points }}</points_possible>
  <allowed_attempts>1</allowed_attempts>
  {# Results would show the worked solutions while others are still at work. #}
  <hide_results>always</hide_results>
  <show_correct_answers>false</show_correct_answers>
  <shuffle_answers>false</shuffle_answers>
  <available>false</available>
</quiz>
