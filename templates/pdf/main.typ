// Every PDF is this file. Its pieces are Typst expressions, and the first sets the page up.
// Each is evaluated by itself, so Typst recognises those that the last document had too.
#let value(piece) = eval("import \"style.typ\": *; " + piece)
#let (setup, ..pieces) = json("pieces.json")
#show: value(setup)
#pieces.map(value).join(parbreak())
