"""Find the faulty line, by searching for a small edit that makes a function right.

The search runs in a fresh child once the marks are fixed. The child gets the public examples with
their results, and neither the graded probes nor the solution. Only line numbers come back.

1. The examples are traced, to see which code runs and which parts of the result are wrong.
2. Each expression is nudged. Those that bear on exactly the wrong parts are edited first.
3. Edits come in four rounds, from one changed token to a new assignment. They are made of the
   student's own variables and functions.
4. An edit that mends a part is kept, and the search goes on from it.
5. After a repair it goes on for a while, for other lines that would do as well.

A line is shown only if an edit there makes the function right on all the examples, and spoils no
function that was right. To teach the search a new edit, add it with its cost to `small_edits`,
`larger_edits` or `statement_edits`.
"""
