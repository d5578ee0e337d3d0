// One block of a diff as a table, unified or side by side.

const LINE_KINDS = { "+": "added", "-": "removed", "~": "added rewritten", " ": "same" };
const codeCells = new WeakMap(); // By line, where it was last drawn.
const textOf = (line) => (line.text ??= line.code.map((piece) => (typeof piece === "string" ? piece : piece[0])).join(""));

function drawBlock(block, file, split, inList) {
  const [heading, ...rows] = block.rows;
  if (rows[0]?.kind === "lineless") return [element("p", "note", link(`#${rows[0].other}`, "hunk", rows[0].other), inList && `${[file.path, file.about].filter(Boolean).join(", ")}: `, rows[0].text)];
  const columns = split ? ["name", "number", "", "name", "number", ""] : ["name", "number old", "number", ""];
  const body = element("tbody");
  const table = element("table", split ? "split" : "unified", element("colgroup", "", ...columns.map((name) => element("col", name))), body);
  // In a card, the gutters of all blocks are alike.
  const isApart = !file.status;
  table.classList.toggle("one-sided", isApart ? !rows.some((row) => row.old) : file.status === "added" && !inList && block.from === undefined);
  if (isApart) fitNumbers(table, rows);
  table.setAttribute("aria-label", [file.path, heading.text].filter(Boolean).join(", "));

  const across = (className, ...children) => {
    const gutter = element("td", "gutter");
    const cell = element("td", "", ...children);
    [gutter.colSpan, cell.colSpan] = split ? [2, 4] : [3, 1];
    body.append(element("tr", className, gutter, cell));
  };
  const scope = [inList && file.status === "renamed" && file.about, heading.text].filter(Boolean).join(" · ");
  across("scope", inList && element("bdi", "path", file.path), element("span", "", scope), heading.url && link(heading.url, "forge", "Open on the forge"));
  for (const row of split ? (block.from === undefined ? sideBySide : endByEnd)(rows) : rows) {
    if (row.kind) across(row.kind + (row.first ? " first" : ""), row.other ? link(`#${row.other}`, "", row.text) : row.text, hasOtherEnd(row) && peekButton(row.other));
    else body.append(element("tr", "", ...(split ? [...half(row[0], "old"), ...half(row[1], "new")] : unified(row))));
  }
  return [table];
}

function fitNumbers(box, rows) {
  box.style.setProperty("--digits", String(rows.reduce((most, row) => Math.max(most, row.old ?? 0, row.new ?? 0), 100)).length);
}

const hasOtherEnd = (row) => row.kind === "caption" && homes.get(row.other) instanceof Card;

// Pairs of lines, and the notes between them. Added lines stand opposite the removed ones that they follow.
function sideBySide(rows) {
  const drawn = [];
  let waiting = []; // Removed lines with nothing opposite them yet.
  let previous = " ";
  for (const row of rows) {
    const goesOn = row.kind ? ["notice", "unended", "said"].includes(row.kind) : "+-".includes(row.sign) && !(row.opens && previous === "+");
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

function unified(line) {
  return [nameCell(line), numberCell(line, "old"), numberCell(line, "new"), codeCell(line)];
}

function half(line, side) {
  if (!line) return [0, 1, 2].map(() => element("td", "blank"));
  return [nameCell(line), numberCell(line, side), codeCell(line)];
}

function kindOf(line) {
  return LINE_KINDS[line.sign] + (line.aside ? " aside" : "");
}

function nameCell(line) {
  const cell = element("td", `name ${kindOf(line)}`);
  if (line.opens) {
    cell.append(link(`#${line.opens}`, "hunk", line.opens, line.aside && element("small", "", ` ${line.aside}`)));
    cell.firstChild.tabIndex = -1; // There are thousands; the keys and the captions lead to the same places.
  }
  return cell;
}

function numberCell(line, side) {
  const cell = element("td", `number ${side} ${kindOf(line)}`, String(line[side] ?? ""));
  if (!line.new) cell.dataset.old = line.old ?? ""; // A phone has room for one column of numbers.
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
  codeCells.set(line, cell);
  return cell;
}
