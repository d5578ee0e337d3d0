// Lines that are drawn away from their card: a peek at another hunk, a notice's lines, comments and what was withdrawn.

const PEEK_ABOVE = 3; // Lines: the usual context.
const PEEK_BELOW = 8; // Enough to know a declaration again, and little enough to leave both ends on the screen.

// A hunk's first lines, for a look from elsewhere. Null if its text is not on the page.
function peekAt(hunk) {
  const block = homes.get(hunk)?.blocks?.find((block) => block.hunks.includes(hunk));
  const lines = block?.rows.filter((row) => row.code || row.kind === "elided") ?? [];
  const at = lines.findIndex((line) => line.opens === hunk);
  if (at < 0) return null;
  const rows = lines.slice(Math.max(at - PEEK_ABOVE, 0), at + PEEK_BELOW).map((line) => ({ ...line }));
  const { path } = data.files[block.file];
  return element("div", "peek", ...drawBlock({ rows: [block.rows[0], ...rows] }, { path }, false, true));
}

// For a row that names the other end of a move: draws that end just above the row.
function peekButton(hunk) {
  let shown = null;
  const made = button("peeker", () => {
    const row = made.closest("tr");
    if (shown) shown = shown.remove();
    else {
      const cell = Object.assign(element("td", "", peekAt(hunk)), { colSpan: row.closest("table").firstChild.children.length });
      row.before((shown = element("tr", "peeked", cell)));
      if (boxOf(shown).bottom > innerHeight * 0.7) hold(row, innerHeight * 0.6);
    }
    made.ariaExpanded = Boolean(shown);
  }, "Show both ends");
  made.ariaExpanded = false;
  return made;
}

function showOutside(number) {
  const excerpt = data.outside[number];
  const notice = document.querySelector(`.notices a[href="#n${number}"]`)?.closest("li");
  if (!excerpt || !notice) return;
  const box = element("div", "peek", ...drawBlock(excerpt, { path: "Outside the diff" }, false, false));
  box.querySelector(".scope td:last-child").prepend(button("forge", () => box.remove(), "Close"));
  notice.querySelector(".peek")?.remove();
  notice.append(box);
  const cell = codeCells.get(excerpt.rows.find((row) => row.new === excerpt.line));
  const { top } = boxOf(cell);
  point(cell, null);
  if (top > readingEdge() && boxOf(box).height + top < innerHeight) hold(cell, top); // It was in view as it stood.
}

function mountExcerpts(id, title, excerpts) {
  if (!excerpts.length) return;
  const tables = excerpts.flatMap((excerpt) => {
    const [table] = drawBlock(excerpt, { path: title }, false, false);
    if (excerpt.at) table.querySelector(".scope td:last-child").append(link(`#${excerpt.at}`, "forge", "Go to the line"));
    return table;
  });
  const box = element("details", "excerpts", element("summary", "", `${title} (${excerpts.length})`), ...tables);
  byId("overview").append(Object.assign(box, { id, open: true }));
}

mountExcerpts("withdrawn", "Withdrawn", data.withdrawn);
mountExcerpts("comments", "Comments", data.threads);
