// Rows of a diff as a table, unified or side by side.

const LINE_KINDS = { "+": "added", "-": "removed", "~": "added rewritten", " ": "same" };
const lineOfCell = new WeakMap();
const textOf = (line) =>
  (line.text ??= line.code.map((piece) => (typeof piece === "string" ? piece : piece[0])).join(""));

// `pair` puts rows side by side. `cells` gains the cell of each line.
function drawTable(rows, label, pair = null, cells = new Map()) {
  const columns = pair ? ["number", "", "number", ""] : ["number old", "number", ""];
  const body = element("tbody");
  const table = element(
    "table",
    pair ? "split" : "unified",
    element("colgroup", "", ...columns.map((name) => element("col", name))),
    body,
  );
  table.ariaLabel = label;
  const code = (line) => {
    cells.set(line, codeCell(line));
    return cells.get(line);
  };
  const half = (line, side) =>
    line ? [numberCell(line, side), code(line)] : [element("td", "blank"), element("td", "blank")];
  for (const row of pair ? pair(rows) : rows) {
    if (row.kind) body.append(wordsRow(table, row));
    else if (pair) body.append(element("tr", "line stop", ...half(row[0], "old"), ...half(row[1], "new")));
    else body.append(element("tr", "line stop", numberCell(row, "old"), numberCell(row, "new"), code(row)));
  }
  return table;
}

function rowAcross(table, className, ...children) {
  const cell = Object.assign(element("td", "", ...children), { colSpan: table.firstChild.children.length });
  return element("tr", className, cell);
}

function wordsRow(table, { kind, text, other }) {
  if (!other) return rowAcross(table, kind, text);
  const peeker =
    kind === "caption" && button("peeker", () => peekAtHunks([["The other end", other]]), "Show both ends");
  return rowAcross(table, `${kind} stop`, link(`#${other}`, "", text), peeker);
}

// Pairs of lines, and the notes between them. Added lines stand opposite the removed ones that they follow.
function sideBySide(rows) {
  const drawn = [];
  let waiting = []; // Removed lines with nothing opposite them yet.
  let previous = " ";
  for (const row of rows) {
    const goesOn = row.kind
      ? ["notice", "unended"].includes(row.kind)
      : "+-".includes(row.sign) && !(row.opens && previous === "+");
    if (!goesOn) waiting = [];
    if (row.kind) drawn.push(row);
    else if (row.sign === " ") drawn.push([row, row]);
    else if (row.sign === "-") waiting.push(drawn[drawn.push([row]) - 1]);
    else if (waiting.length) waiting.shift().push(row);
    else drawn.push([undefined, row]);
    previous = row.sign ?? previous;
  }
  return drawn;
}

// The two ends of a move, with each line opposite its equal. Blank lines need not have moved with the rest.
function endByEnd(rows) {
  const turn = rows.findIndex((row) => row.sign === "+");
  const ends = [rows.slice(0, turn).reverse(), rows.slice(turn).reverse()];
  const drawn = [];
  while (ends.some((end) => end.length)) {
    const noted = ends.find((end) => end.at(-1)?.kind);
    const blank = ends.filter((end) => end.at(-1)?.code && !textOf(end.at(-1)).trim());
    drawn.push(noted ? noted.pop() : ends.map((end) => (blank.length && !blank.includes(end) ? undefined : end.pop())));
  }
  return drawn;
}

function kindOf(line) {
  return LINE_KINDS[line.sign] + (line.aside ? " aside" : "");
}

function numberCell(line, side) {
  const cell = element("td", `number ${side} ${kindOf(line)}`, String(line[side] ?? ""));
  if (!line.new) cell.dataset.old = line.old ?? ""; // A phone has room for one column of numbers.
  if (line.uncovered && side === "new") {
    cell.classList.add("uncovered");
    cell.title = "No test ran this line";
  }
  return cell;
}

function codeCell(line) {
  const { sign, code } = line;
  const text = element(sign === "+" ? "ins" : sign === "-" ? "del" : "span");
  for (const piece of code) text.append(typeof piece === "string" ? piece : element("span", piece[1], piece[0]));
  // A line that wraps goes on under its own indentation.
  const [, tabs, spaces] = /^(\t{0,6})( {0,24})/.exec(text.textContent);
  if (tabs) text.style.setProperty("--tabs", tabs.length);
  else if (spaces) text.style.setProperty("--spaces", spaces.length);
  const cell = element("td", `code ${kindOf(line)}`, text);
  if (line.aside && line.opens) cell.dataset.aside = line.aside;
  lineOfCell.set(cell, line);
  return cell;
}

// Of a row. Side by side, it is the one on that side, if there is one.
function lineIn(row, side) {
  const cells = row?.matches(".line") ? [...row.querySelectorAll("td.code")] : [];
  return lineOfCell.get(side === "base" ? cells[0] : cells.at(-1));
}

// A line that a hunk is read against is in neither version of the file.
const numberOn = (line, side) => (line.original ? null : side === "base" ? line.old : line.new);
