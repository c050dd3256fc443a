"""The ways in which code can have each mistake.

Most are rows: a mistake, and a function of a recognised quantity `q`, which has its right `value`
and its parts. A row does not apply to a quantity that lacks a part which it needs.
"""
