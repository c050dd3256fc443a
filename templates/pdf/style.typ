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
#let running-line(pages) = text(9pt, {
  query(<foot>).first().value + h(1fr) + str(here().page()) + " / " + str(pages)
})
#let booklet(language, title, size, body) = {
  set document(title: title, date: none)
  set text(10.5pt, ink, font: "Libertinus Serif", lang: language, hyphenate: false)
  set par(leading: 0.6em, spacing: 0.95em, linebreaks: "simple")
  set page(size, margin: (x: 17mm, top: 18mm, bottom: 20mm), footer: context {
    running-line(counter(page).final().first())
  })
  body
}

// A paper that will be scanned has a code in each corner, its owner between the upper two, and
// advice between the lower two. codes.bin holds the codes' pixels, a byte for each, and is empty
// when the paper is first set, to count its pages.
#let for-scanning(side, inset, pixels, advice, body) = {
  let between-codes(edge, body) = place(edge + center, block(
    width: 100% - 2 * (side + inset + 6mm), height: side, align(left + horizon, body),
  ), dy: if edge == top { inset } else { -inset })
  let (area, format) = (pixels * pixels, (encoding: "luma8", width: pixels, height: pixels))
  set page(margin: (y: inset + side + 4mm), footer: none, background: {
    [#metadata(none)<leaf>]
    context {
      let codes = read("codes.bin", encoding: none)
      if codes.len() == 0 { return }
      between-codes(top, running-line(calc.quo(codes.len(), 4 * area)))
      between-codes(bottom, text(8.5pt, advice))
      for (n, corner) in (top + left, top + right, bottom + right, bottom + left).enumerate() {
        let code = codes.slice((4 * (here().page() - 1) + n) * area, count: area)
        place(corner, pad(inset, image(code, format: format, scaling: "pixelated", width: side)))
      }
    }
  })
  body
}

#let masthead(label, title, byline) = block(
  below: 1.3em, inset: (bottom: 7pt), stroke: (bottom: 1.2pt + ink),
  grid(
    columns: (1fr, auto), align: (bottom + left, bottom + right), column-gutter: 1.5em,
    stack(spacing: 7pt, if label != "" { kicker(label) }, text(19pt, weight: "bold", title)),
    text(fill: soft, byline),
  ),
)

// The marker's box. Its corners are round, so that it does not look like one for an answer.
#let scored(label, body) = if label == none { body } else {
  grid(
    columns: (1fr, auto, auto), align: bottom, column-gutter: (1.5em, 0.5em),
    body, text(8.5pt, soft, label), box(width: 15mm, height: 8mm, radius: 2mm, stroke: 0.5pt + soft),
  )
}

// Who sits the paper, or a line on which to write it.
#let candidate(label, name, id, score) = block(below: 1.4em, scored(score, if name + id == "" {
  text(soft, label) + h(0.6em) + box(width: 1fr, height: 1.5em, stroke: (bottom: 0.4pt + soft))
} else {
  text(13pt, weight: "bold", name) + h(1fr) + text(12pt, id)
}))

#let problem(body, score) = block(
  above: 2em, below: 0.9em, sticky: true, width: 100%, inset: (bottom: 5pt),
  stroke: (bottom: 0.5pt + soft), scored(score, text(13pt, weight: "bold", body)),
)
#let section(body) = block(
  above: 1.5em, below: 0.8em, sticky: true, text(11.5pt, accent, weight: "bold", body),
)
#let lead-in(body) = block(sticky: true, width: 100%, body)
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
#let formulas(..lines) = block(width: 100%, inset: (left: 4em), breakable: lines.pos().len() > 4, {
  set text(top-edge: "bounds", bottom-edge: "bounds")
  set par(leading: 0.7em)
  for sides in lines.pos() {
    par(spacing: 0.85em, h(-3em) + sides.map(box).join(h(0.28em, weak: true)))
  }
})

#let label-at(side, angle, dx, dy, size, fill, has-halo, body) = {
  let words = text(size, rgb(fill), body)
  if has-halo { words = box(fill: white, outset: 0.5pt, words) }
  if angle != 0deg { words = rotate(angle, origin: bottom + side, words) }
  place(bottom + side, dx: dx, dy: dy, words)
}
#let picture(svg, width, height, alt, labels, caption) = align(center, block(breakable: false, {
  let shapes = image(bytes(svg), format: "svg", alt: alt, width: width)
  block(width: width, height: height, shapes + labels.join())
  if caption != "" { block(above: 0.6em, text(9.5pt, soft, caption)) }
}))

// Every place for an answer is an outline, which tells where two of its corners came to lie.
#let outline(name, option, width, height, ..inside) = box(
  width: width, height: height, stroke: 0.9pt + black, {
    place(top + left)[#metadata((name, option))<corner>]
    place(bottom + right)[#metadata((name, option))<corner>]
    inside.pos().join()
  },
)
#let named(name) = place(bottom + left, dy: 7.5pt, code(name))
#let slot(name, width) = outline(name, "", width, 10mm, named(name))
#let ruled-slot(name, lines) = outline(name, "", 100%, calc.max(lines * 8mm, 10mm), named(name), {
  for n in range(1, lines) { place(dy: n * 8mm, line(length: 100%, stroke: 0.3pt + rule)) }
})
#let ruled = box(width: 100%, height: 7mm, stroke: (bottom: 0.3pt + rule))
#let working(lines) = for _ in range(lines) { block(spacing: 1.5mm, ruled) }
#let room(label, lines) = block(breakable: false, width: 100%, above: 1.2em, {
  place(text(8.5pt, soft, label))
  working(lines)
})

// A line for the working runs from each label to its box.
#let steps(width, ..asked) = block(below: 1.8em, grid(
  columns: (auto, 1fr, auto), column-gutter: (0.6em, 5mm), row-gutter: 4.2mm,
  align: (horizon + right, bottom, bottom),
  ..asked.pos().map(((label, name)) => ($display(label) =$, ruled, slot(name, width))).flatten(),
))
#let answer(label, long, lines, slot) = block(breakable: long, width: 100%, below: 1.8em, {
  label
  working(lines)
  block(above: 3.5mm, width: 100%, align(right, slot))
})
#let number-answer(label, name, long, width) = answer(label, long, 2, slot(name, width))
#let formula-answer(label, name, long) = answer($display(label) =$, long, 3, ruled-slot(name, 2))
#let open-answer(label, name, long, lines) = answer(label, long, 0, ruled-slot(name, lines))
#let option(name, key, shown, body) = grid(
  columns: (auto, auto, 1fr), column-gutter: (0.7em, 0.4em), align: left + top,
  outline(name, key, 4.6mm, 4.6mm), pad(top: 1mm, text(soft, shown)), pad(top: 1mm, body),
)
#let options(columns, all) = grid(columns: (1fr,) * columns, row-gutter: 2.6mm, ..all)
#let choices(label, name, long, remark, columns, ..all) = block(breakable: long, below: 1.4em, {
  label + h(0.6em) + text(soft, remark) + h(0.6em, weak: true) + code(name)
  block(above: 1em, inset: (left: 1em), options(columns, all.pos()))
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

#let cell(body) = table.cell(inset: (x: 2.5pt, top: 3.5pt, bottom: 10pt), body)
#let slot-cell(name) = cell(slot(name, 100%))
#let options-cell(name, columns, ..all) = cell(block(
  breakable: false, inset: (left: 9pt, y: 2pt), options(columns, all.pos()) + named(name),
))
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
#let number-row(name, label, answer, ..rest) = key-row(name, label, right-answer(answer), ..rest)
#let long-row(name, label, answer, ..wrong) = par(hanging-indent: 51mm, {
  box(width: 33mm, name) + box(width: 18mm, label) + $checkmark space$ + right-answer(answer)
  for (value, meaning) in wrong.pos() { linebreak() + value + text(soft, " — " + meaning) }
})
#let open-row(name, answer) = grid(columns: (33mm, 1fr), name, answer)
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
