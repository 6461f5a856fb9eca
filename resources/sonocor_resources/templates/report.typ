// Lays out a sonocor.report.pdf.Document. Its text arrives as JSON strings, never as markup.
#let doc = json(bytes(sys.inputs.document))
#let ink = rgb("#1b2430")
#let muted = rgb("#5f6b7a")
#let rule = rgb("#d5dbe3")
#let tint = rgb("#f1f5f8")
#let accent = rgb("#0b6e8a")
#let alarm = rgb("#b3261e")
#let bold(body, ..style) = text(weight: 600, ..style, body)
#let small(body) = text(size: 7.2pt, fill: muted, body)
// A name in a right-to-left script must not reorder the figures beside it.
#let isolated(words) = "\u{2068}" + words + "\u{2069}"
#let right-to-left = regex("[\\p{Arabic}\\p{Hebrew}]")
#let directed(words) = if words.contains(right-to-left) {
  words.split("\n").map(isolated).join("\n")
} else { words }
// Running text. A line whose first letter is Arabic or Hebrew is set from the right.
#let prose(words) = if words.contains(right-to-left) {
  set par(leading: 0.85em, spacing: 0.85em)
  for line in words.split("\n") {
    let first = line.find(regex("\\p{L}"))
    set text(dir: if first != none and first.contains(right-to-left) { rtl } else { ltr })
    block(width: 100%, spacing: 0.85em, align(start, if line == "" { " " } else { line }))
  }
} else { par(words) }

#set document(title: doc.title, author: "Sonocor")
#set text(
  font: ("Inter", "Noto Sans Arabic", "Noto Sans Hebrew"),
  size: 8.6pt,
  fill: ink,
  features: (calt: 0),
)
#set par(leading: 0.55em, spacing: 2.4mm)
#set block(spacing: 2.8mm)
// A word too long for a line is broken, and does not run off the paper.
#show regex("[!-~]{60,}"): it => it.text.clusters().map(box).join()

#let paper-width = if doc.letterhead.paper == "Letter" { 215.9mm } else { 210mm }
#let paper-height = if doc.letterhead.paper == "Letter" { 279.4mm } else { 297mm }
#let two-lines(first, second) = stack(
  spacing: if doc.subject.contains(right-to-left) { 2.6mm } else { 1.7mm },
  first,
  text(second, fill: muted, size: 8pt),
)
#let header = block(width: 100%, stroke: (bottom: 0.6pt + accent), inset: (bottom: 2mm), grid(
  columns: (1fr, auto),
  column-gutter: 6mm,
  align: (left + bottom, right + bottom),
  two-lines(bold(isolated(doc.subject), size: 11pt), doc.details),
  two-lines(bold(doc.title, fill: accent), doc.status),
))
#let footer(page-number) = grid(
  columns: (1fr, auto),
  row-gutter: 1.6mm,
  grid.cell(colspan: 2, bold(doc.sign_off, size: 7.8pt)),
  small(doc.footer), small(page-number),
)
#let clinic = doc.letterhead
#let logo = if clinic.logo_png.len() > 0 {
  let picture = image.with(bytes(clinic.logo_png))
  context if measure(picture(height: 11mm)).width > 50mm { picture(width: 50mm) } else {
    picture(height: 11mm)
  }
}
#let letterhead = if clinic.clinic + clinic.address != "" or logo != none {
  let size = if clinic.clinic.clusters().len() > 40 { 11pt } else { 13pt }
  block(below: 4.5mm, grid(
    columns: (auto, 1fr, auto),
    column-gutter: (if logo == none { 0mm } else { 4mm }, 6mm),
    align: (horizon, horizon, right + horizon),
    logo,
    bold(directed(clinic.clinic), size: size, fill: accent),
    context {
      let address = small(directed(clinic.address))
      block(width: calc.min(measure(address).width + 1pt, 70mm), address)
    },
  ))
}

#show: body => context {
  let header-height = measure(header, width: 180mm).height
  set page(
    paper: if doc.letterhead.paper == "Letter" { "us-letter" } else { "a4" },
    margin: (
      x: (paper-width - 180mm) / 2,
      top: 14mm + header-height,
      bottom: 9.6mm + measure(footer[Page], width: 180mm).height,
    ),
    header: context if letterhead == none or here().page() > 1 { header },
    header-ascent: 4mm,
    footer: context footer[Page #counter(page).display() of #counter(page).final().first()],
    footer-descent: 2mm,
    foreground: if doc.watermark != "" {
      rotate(-35deg, bold(doc.watermark, size: 96pt, fill: rgb(95, 107, 122, 22)))
    },
  )
  // On the first page, the letterhead takes the header's place, and the header follows it.
  if letterhead != none {
    v(-header-height - 4mm)
    letterhead
    header
  }
  body
}

#show heading.where(level: 1): it => block(above: 4mm, sticky: true, bold(it.body, size: 14pt))
#show heading.where(level: 2): it => block(
  above: 4.5mm,
  below: 2.2mm,
  sticky: true,
  bold(it.body, size: 10pt, fill: accent),
)

#let tiles(items) = grid(
  columns: (1fr,) * items.len(),
  column-gutter: 2mm,
  fill: tint,
  inset: 2.4mm,
  ..items.map(((name, value, unit)) => stack(
    spacing: 1.7mm,
    small(name),
    bold(value, size: if value.len() * items.len() > 48 { 10pt } else { 14pt }),
    small(unit),
  )),
)

// A sticky heading does not hold inside a column, so a list that fits a page is kept whole.
#let facts(it) = block(breakable: it.items.len() > 30, above: 4.5mm, {
  if it.title != "" { heading(level: 2, it.title) }
  table(
    columns: (auto, 1fr),
    align: (left, right),
    stroke: (x, y) => (bottom: 0.3pt + rule),
    inset: (x, y) => (y: 1.2mm, left: x * 3mm, right: 0mm),
    ..it.items.map(((name, value)) => (text(name, fill: muted), value)).flatten(),
  )
})

// Long values come first, each on a row of its own.
#let details(items) = {
  let span(item) = if item.at(1).clusters().len() > 56 { 4 } else { 1 }
  grid(
    columns: (1fr,) * 4,
    column-gutter: 4mm,
    row-gutter: 2.4mm,
    ..items.sorted(key: item => -span(item)).map(item => grid.cell(
      colspan: span(item),
      stack(spacing: 1.2mm, small(item.at(0)), directed(item.at(1))),
    )),
  )
}

#let answers(items) = block(breakable: false, above: 4mm, grid(
  columns: (auto, 1fr),
  inset: (x: 2.4mm, y: 1.9mm),
  fill: (x, y) => if items.at(y).at(2) { rgb("#fdecea") } else { tint },
  stroke: (x, y) => if x == 0 { (left: 2pt + if items.at(y).at(2) { alarm } else { accent }) },
  ..items.map(((name, words, urgent)) => (
    text(name, fill: muted, size: 9.4pt),
    bold(directed(words), size: 9.4pt, fill: if urgent { alarm } else { ink }),
  )).flatten(),
))

// A column of short text is as wide as it needs. The others share the rest by their longest line.
#let column-widths(it) = {
  let widths = range(it.header.len()).map(x => {
    let lines = (it.header, ..it.rows).map(row => row.at(x, default: "")).join("\n").split("\n")
    let longest = calc.max(..lines.map(line => line.clusters().len()))
    if x < it.text_columns and longest <= 36 { auto } else { (calc.clamp(longest, 6, 60) + 3) * 1fr }
  })
  if widths.all(width => width == auto) { (..widths.slice(1), 1fr) } else { widths }
}

#let data-table(it) = {
  set text(size: 7.8pt, number-width: "tabular")
  set table.cell(breakable: false)
  block(breakable: it.rows.len() > 12, table(
    columns: column-widths(it),
    align: (x, y) => if x < it.text_columns { left } else { right },
    stroke: (x, y) => (bottom: 0.3pt + rule),
    fill: (x, y) => if y == 0 { tint },
    inset: (x: 1.5mm, y: if it.rows.len() > 12 { 0.85mm } else { 1.1mm }),
    table.header(..it.header.map(bold)),
    ..it.rows.flatten(),
  ))
}

#let drawing(it) = block(breakable: false, {
  if it.title != "" { block(below: 1.5mm, bold(it.title)) }
  block(above: 0mm, below: 1.2mm, image(bytes(it.svg), format: "svg", width: it.width_mm * 1mm))
  if it.caption != "" { block(above: 0mm, small(it.caption)) }
})

// A header of several lines must not push the drawing, which keeps its scale, onto another page.
#let landscape(it) = context page(
  flipped: true,
  margin: (
    x: (paper-height - 265mm) / 2,
    top: 10mm + measure(header, width: 265mm).height,
    bottom: 8.6mm + measure(footer[Page], width: 265mm).height,
  ),
  header-ascent: 2mm,
  place(top, image(bytes(it.svg), format: "svg", width: it.width_mm * 1mm)),
)

#let notice(it) = block(
  width: 100%,
  inset: 2.4mm,
  fill: if it.urgent { rgb("#fdecea") } else { rgb("#fff6e0") },
  stroke: (left: 2pt + if it.urgent { alarm } else { rgb("#c98a00") }),
  if it.urgent { bold(it.text, fill: alarm) } else { it.text },
)

#let show-block(it) = {
  if it.type == "Heading" { heading(level: 2, it.text) }
  else if it.type == "Paragraph" { if it.small { par(small(it.text)) } else { prose(it.text) } }
  else if it.type == "Notice" { notice(it) }
  else if it.type == "Tiles" { tiles(it.items) }
  else if it.type == "Facts" { facts(it) }
  else if it.type == "Details" { details(it.items) }
  else if it.type == "Answers" { answers(it.items) }
  else if it.type == "Landscape" { landscape(it.figure) }
  else if it.type == "Table" { data-table(it) }
  else if it.type == "Figure" { drawing(it) }
  else if it.type == "PageBreak" { pagebreak(weak: true) }
  else if it.type == "Columns" {
    block(above: 4mm, grid(
      columns: (1fr,) * it.columns.len(),
      column-gutter: 6mm,
      ..it.columns.map(column => column.map(show-block).join()),
    ))
  } else { panic("unknown block", it.type) }
}

#for (index, section) in doc.sections.enumerate() {
  if index > 0 { pagebreak(weak: true) }
  heading(level: 1, section.title)
  section.blocks.map(show-block).join()
}
