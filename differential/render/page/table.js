// One block of a diff as a table, unified or side by side.

const LINE_KINDS = { "+": "added", "-": "removed", " ": "same" };
const codeCells = new WeakMap(); // By line, where it was last drawn.

function drawBlock(block, file, split) {
  if (block.note) return [element("p", "note", link(`#${block.hunks[0]}`, "hunk", block.hunks[0]), block.note)];
  const columns = split ? ["name", "number", "", "name", "number", ""] : ["name", "number old", "number", ""];
  const body = element("tbody");
  const table = element("table", split ? "split" : "unified", element("colgroup", "", ...columns.map((name) => element("col", name))), body);
  table.setAttribute("aria-label", [file.path, block.scope].filter(Boolean).join(", "));

  const across = (className, ...children) => {
    const gutter = element("td", "gutter");
    const cell = element("td", "", ...children);
    [gutter.colSpan, cell.colSpan] = split ? [2, 4] : [3, 1];
    body.append(element("tr", className, gutter, cell));
  };
  across("scope", element("span", "", block.scope), block.url && link(block.url, "forge", "Open on the forge"));
  for (const parts of split ? replacements(block.parts) : block.parts.map((part) => [part])) {
    if (parts[0].elided) across("elided", captionOf(parts[0].elided));
    for (const caption of parts[0].captions ?? []) across("caption", captionOf(caption));
    const entries = parts.flatMap((part) => part.lines.map((line, at) => ({ line, part, first: at === 0 })));
    for (const row of split ? sideBySide(entries) : entries.map((entry) => [entry])) {
      const cells = split ? [...half(row[0], "old"), ...half(row[1], "new")] : unified(row[0]);
      body.append(element("tr", "", ...cells));
      for (const { line } of new Set(row.filter(Boolean))) {
        if (line.unended) across("elided", "No newline at the end of the file");
        for (const notice of line.notices ?? []) across("notice", notice);
      }
    }
  }
  return [table];
}

function captionOf({ text, other }) {
  return other ? link(`#${other}`, "", text) : text;
}

// A hunk that only removes, and one after it that only adds, stand opposite each other.
function replacements(parts) {
  const only = (part, sign) => part.hunk && !part.captions?.length && part.lines.every((line) => line.sign === sign);
  const runs = [];
  for (const part of parts) {
    const last = runs.at(-1);
    if (last?.length === 1 && only(last[0], "-") && only(part, "+")) last.push(part);
    else runs.push([part]);
  }
  return runs;
}

function sideBySide(entries) {
  const left = entries.filter(({ line }) => line.sign !== "+");
  const right = entries.filter(({ line }) => line.sign !== "-");
  return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => [left[at], right[at]]);
}

function unified(entry) {
  return [nameCell(entry), numberCell(entry, "old"), numberCell(entry, "new"), codeCell(entry)];
}

function half(entry, side) {
  if (!entry) return [0, 1, 2].map(() => element("td", "blank"));
  return [nameCell(entry), numberCell(entry, side), codeCell(entry)];
}

function kindOf({ line, part }) {
  return LINE_KINDS[line.sign] + (part.aside ? " aside" : "");
}

function nameCell(entry) {
  const { part, first } = entry;
  const cell = element("td", `name ${kindOf(entry)}`);
  if (first && part.hunk) {
    cell.append(link(`#${part.hunk}`, "hunk", part.hunk, part.aside && element("small", "", ` ${part.aside}`)));
    cell.firstChild.tabIndex = -1; // There are thousands; the keys and the captions lead to the same places.
  }
  return cell;
}

function numberCell(entry, side) {
  const cell = element("td", `number ${side} ${kindOf(entry)}`, String(entry.line[side] ?? ""));
  if (!entry.line.new) cell.dataset.old = entry.line.old; // A phone has room for one column of numbers.
  return cell;
}

function codeCell(entry) {
  const { sign, code } = entry.line;
  const text = element(sign === "+" ? "ins" : sign === "-" ? "del" : "span");
  for (const piece of code) text.append(typeof piece === "string" ? piece : element("span", piece[1], piece[0]));
  // A line that wraps goes on under its own indentation.
  const [, tabs, spaces] = /^(\t{0,6})( {0,24})/.exec(text.textContent);
  if (tabs) text.style.setProperty("--tabs", tabs.length);
  else if (spaces) text.style.setProperty("--spaces", spaces.length);
  const cell = element("td", `code ${kindOf(entry)}`, text);
  codeCells.set(entry.line, cell);
  return cell;
}
