// The look of every PDF. The Jinja2 templates beside this file only call these functions.

#let ink = rgb("#1d2129")
#let soft = rgb("#5a6170")
#let rule = rgb("#b9bdc6")
#let accent = rgb("#1f4e8c")
#let wash = rgb("#f2f5fa")

// Not in capitals: Greek ones drop their accents, which `upper` does not know.
#let kicker(body) = text(9.5pt, accent, weight: "bold", tracking: 0.03em, body)
#let code(body) = text(6.5pt, soft, font: "DejaVu Sans Mono", body)

// The foot names the student. It is looked up, because Typst reuses the layout of what papers have
// in common only while their styles are the very same.
#let foot(body) = [#metadata(body)<foot>]
#let booklet(language, title, body) = {
  set document(title: title, date: none)
  set text(10.5pt, ink, font: "Libertinus Serif", lang: language, hyphenate: false)
  set par(leading: 0.6em, spacing: 0.95em, linebreaks: "simple")
  set page("a4", margin: (x: 20mm, top: 18mm, bottom: 20mm), footer: text(8.5pt, soft, context {
    query(<foot>).first().value
    h(1fr)
    counter(page).display("1 / 1", both: true)
  }))
  body
}

#let masthead(label, title, byline) = block(
  below: 1.3em, inset: (bottom: 7pt), stroke: (bottom: 1.2pt + ink),
  grid(
    columns: (1fr, auto), align: (bottom + left, bottom + right), column-gutter: 1.5em,
    stack(spacing: 7pt, kicker(label), text(19pt, weight: "bold", title)),
    text(fill: soft, byline),
  ),
)

// Who sits the paper, or a line on which to write it.
#let candidate(label, name, id) = block(below: 1.4em, if name == "" and id == "" {
  text(soft, label) + h(0.6em) + box(width: 1fr, height: 1.5em, stroke: (bottom: 0.4pt + soft))
} else {
  text(13pt, weight: "bold", name) + h(1fr) + text(12pt, id)
})

#let problem(body) = block(
  above: 2.2em, below: 0.9em, sticky: true, width: 100%, inset: (bottom: 5pt),
  stroke: (bottom: 0.5pt + soft), text(13pt, weight: "bold", body),
)
#let section(body) = block(
  above: 1.5em, below: 0.8em, sticky: true, text(11.5pt, accent, weight: "bold", body),
)
#let lead-in(body) = block(sticky: true, par(body))
#let bullets(..items) = list(spacing: 0.75em, ..items)
#let panel(title, ..items) = block(
  width: 100%, fill: wash, stroke: (left: 2pt + accent), inset: (x: 10pt, y: 9pt),
  breakable: items.pos().len() > 15,
  { kicker(title); v(-0.2em); text(10pt, bullets(..items)) },
)
#let listing(body) = block(width: 100%, fill: wash, inset: 9pt, raw(body, block: true))

// A line may break after an operator, so the comma of a long vector passes for one.
#let apart(sign) = h(0pt, weak: true) + math.class("binary", sign)

// A side stays whole unless it is longer than the line.
#let formulas(sticky, ..lines) = block(inset: (left: 4em), sticky: sticky, {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  set par(leading: 0.7em)
  for sides in lines.pos() {
    par(spacing: 0.85em, h(-3em) + sides.map(box).join(h(0.28em, weak: true)))
  }
})

#let picture(svg, width, height, alt, caption) = align(center, block(breakable: false, {
  let pixel = calc.min(0.52pt, 170mm / width, 190mm / height)
  image(bytes(svg), format: "svg", alt: alt, width: width * pixel)
  if caption != "" { block(above: 0.6em, text(9.5pt, soft, caption)) }
}))

#let slot(name, width) = box(
  width: width, height: 6.8mm, stroke: 0.5pt + soft, radius: 1.5pt,
  place(bottom + left, dy: 6.5pt, code(name)),
)
#let ruled = box(width: 100%, height: 7mm, stroke: (bottom: 0.3pt + rule))
#let room(label, lines) = block(breakable: false, width: 100%, above: 1.2em, {
  place(text(8.5pt, soft, label))
  for _ in range(lines) { block(spacing: 1.5mm, ruled) }
})

// A line for the working runs from each label to its box.
#let steps(..asked) = grid(
  columns: (auto, 1fr, auto), column-gutter: 0.6em, row-gutter: 3.6mm,
  align: (horizon + right, bottom, bottom),
  ..asked.pos().map(((label, name)) => ($display(label) =$, ruled, slot(name, 30mm))).flatten(),
)
#let answer(label, name, lines, width) = block(breakable: false, below: 1.8em, {
  label
  for _ in range(lines) { block(spacing: 1.5mm, ruled) }
  block(above: 2.5mm, width: 100%, align(right, slot(name, width)))
})
#let number-answer(label, name) = answer(label, name, 2, 30mm)
#let formula-answer(label, name) = answer($display(label) =$, name, 4, 100%)
#let option(key, body) = grid(
  columns: (auto, auto, 1fr), column-gutter: 0.5em,
  box(height: 0.7em, move(dy: -0.1em, circle(radius: 0.45em, stroke: 0.5pt + soft))),
  text(soft, key), body,
)
#let choices(label, name, columns, ..options) = block(breakable: false, spacing: 1.3em, {
  label + h(0.6em) + code(name)
  block(above: 0.9em, inset: (left: 1em), grid(
    columns: (1fr,) * columns, row-gutter: 0.8em, ..options,
  ))
})

#let ruled-table(columns, head, cells, ..style) = table(
  columns: columns, stroke: none, ..style,
  table.header(table.hline(stroke: 0.8pt), ..head, table.hline(stroke: 0.4pt)),
  ..cells, table.hline(stroke: 0.8pt),
)
#let captioned(caption, body) = {
  if caption != "" { block(below: 0.5em, sticky: true, text(9.5pt, soft, caption)) }
  body
}
#let givens(caption, head, ..cells) = captioned(caption, ruled-table(
  head.len(), head, cells.pos(), align: center + horizon, inset: (x: 6pt, y: 5pt),
))
#let side-by-side(..tables) = par(leading: 1.1em, tables.pos().map(
  it => box(it, baseline: top),
).join(h(2em, weak: true)))

#let cell(name) = table.cell(inset: (x: 1.5pt, top: 3pt, bottom: 8pt), {
  slot(name, 100%)
})
#let worksheet(caption, columns, head, ..cells) = block(
  breakable: cells.pos().len() > 12 * head.len(),
  captioned(caption, ruled-table(
    columns, head, cells.pos(), align: center + horizon, inset: (x: 4pt, y: 5pt),
  )),
)

// The marker's key. Its rows are paragraphs, which Typst sets twice as fast as a table's.
#let tag(id) = text(fill: accent, id)
#let right-answer(body) = text(weight: "bold", body)
#let key-row(name, label, answer, allowance, wrong) = par(hanging-indent: 84mm, {
  box(width: 33mm, name) + box(width: 14mm, label)
  box(width: 19mm, align(right, answer)) + box(width: 18mm, inset: (left: 0.6em), allowance)
  wrong
})
#let number-row(name, label, answer, allowance, wrong) = key-row(
  name, label, right-answer(answer), allowance, wrong,
)
#let long-row(name, label, answer, ..wrong) = par(hanging-indent: 51mm, {
  box(width: 33mm, name) + box(width: 18mm, label) + $checkmark space$ + right-answer(answer)
  for (value, meaning) in wrong.pos() { linebreak() + value + text(soft, " — " + meaning) }
})
#let answers(remark, right-head, wrong-head, ..rows) = {
  set text(9pt)
  set par(leading: 0.45em, spacing: 0.8em)
  block(below: 0.8em, sticky: true, inset: (bottom: 4pt), stroke: (bottom: 0.4pt), width: 100%, {
    text(soft, par(remark) + key-row("", "", right-head, "", wrong-head))
  })
  rows.pos().join()
}
#let meanings(..cells) = {
  set text(9.5pt)
  grid(columns: (42mm, 1fr), row-gutter: 0.9em, ..cells)
}
