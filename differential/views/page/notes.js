// Threads and annotations: under their lines where those are drawn, and otherwise apart, with an excerpt.

const noteOf = new WeakMap(); // By element: its thread and comment, or its annotation.
// Besides blocks and folds, these two hold notes.
const overviewNotes = { isList: true, apart: byId("general"), notes: new Map() };
const commentList = { isList: true, apart: element("div", "apart"), notes: new Map() };

let movedFocus = null; // In an editor that is changing places. Without the focus, what is typed would be taken for keys.

// The one place that shows a note whether or not it draws its line. A draft stays where it was begun, while that lasts.
function holderOf(note) {
  const holder = note.writtenIn?.apart?.isConnected ? note.writtenIn : (homes.get(note.home) ?? overviewNotes);
  return holder.fold && !holder.fold.isOpen ? holder.fold : holder;
}

// Each note that a holder should show, with the row that it goes under.
function wantedIn(holder) {
  return [...state.annotations, ...state.threads, ...host.drafts()].flatMap((note) => {
    const isHome = holderOf(note) === holder || (holder === commentList && note.comments);
    if (note.editor && !isHome) return []; // A draft has one editor.
    const row = holder.isOpen && holder.table && holder.rowOf({ ...note, line: note.end });
    if (row) return isHome || !lineIn(row, note.side).aside ? [[note, row]] : [];
    if (!isHome || (holder instanceof Block && holder.isOpen && !holder.table)) return [];
    return holder.isOpen || holder.isList || note.editor || (note.comments && !note.isResolved) ? [[note, null]] : [];
  });
}

// A line's notices stay next to it.
function lastOf(row) {
  return row?.nextElementSibling?.matches(".notice, .unended") ? lastOf(row.nextElementSibling) : row;
}

// Only what has changed is drawn again, so that a draft keeps its focus while replies arrive.
function showNotes(holder) {
  const wanted = new Map(
    wantedIn(holder).map(([note, row]) => [note.key, { note, row, looks: note.editor ?? JSON.stringify(note) }]),
  );
  const atCursor = [...holder.notes].find(([, shown]) => shown.node.contains(cursor.node));
  for (const [key, shown] of holder.notes) {
    const now = wanted.get(key);
    if (now?.row === shown.row && now.looks === shown.looks && (!now.note.editor || shown.node.contains(now.looks)))
      continue;
    if (shown.node.contains(document.activeElement)) movedFocus = document.activeElement;
    shown.node.remove();
    holder.notes.delete(key);
  }
  const last = new Map(); // By row, the last note under it so far.
  for (const [key, { note, row, looks }] of wanted) {
    if (!holder.notes.has(key)) {
      const body = note.editor ?? (note.comments ? drawThread(note, holder) : drawAnnotation(note));
      const node = row ? rowAcross(holder.table, "notes", body) : drawApart(note, body, holder);
      const above = holder.notes.get(note.follows)?.node ?? last.get(row) ?? lastOf(row);
      if (above) above.after(node);
      else holder.apart.prepend(node);
      holder.notes.set(key, { node, row, looks });
      if (node.contains(movedFocus)) {
        movedFocus.focus({ preventScroll: true });
        movedFocus = null;
      }
    }
    last.set(row, holder.notes.get(key).node);
  }
  if (!atCursor || cursor.node.isConnected) return;
  // The cursor stays on its comment, or else in its thread, or else on its line.
  const [key, { row }] = atCursor;
  const stops = [
    ...(holder.notes.get(key)?.node.querySelectorAll(".stop:not(.line, details:not([open]) .said)") ?? []),
  ];
  const same = stops.find((stop) => noteOf.get(stop).comment?.id === noteOf.get(cursor.node)?.comment?.id);
  setCursor(cursor.item, same ?? stops[0] ?? (row?.isConnected ? row : null));
}

function showAllNotes() {
  for (const holder of [...items.values(), overviewNotes, commentList, dock.block])
    if (holder?.apart) showNotes(holder);
  byId("comment-count").textContent = state.threads.filter((thread) => !thread.isResolved).length || "";
  byId("annotation-count").textContent = state.annotations.length;
  byId("to-annotations").hidden = !state.annotations.length;
  byId("to-comments").hidden = !(data.served || state.threads.length);
}

function drawApart(note, body, holder) {
  if (note.editor) return element("div", "excerpt", body);
  const title =
    note.path && holder.isList
      ? button("place", () => jumpToPlace({ ...note, line: note.end }), note.title)
      : element("bdi", "place", note.title);
  const lines = note.rows?.length && !note.isResolved && drawTable(note.rows, note.title);
  return element("div", "excerpt", element("p", "title", title), lines, body);
}

// Backticks are the only Markdown that is drawn, since a review is full of them.
function prose(text) {
  const parts = text.split(/\n?^```.*\n([^]*?)\n```$\n?/m);
  return element("div", "prose", ...parts.flatMap((part, at) => (at % 2 ? element("pre", "", part) : withCode(part))));
}

function drawThread(thread, holder) {
  const comments = thread.comments.map((comment) => drawComment(thread, comment, holder));
  const footer = element("footer", "", ...host.controlsOf({ thread, holder }));
  if (!thread.isResolved) return element("div", "thread", ...comments, footer);
  const summary = element("summary", "stop", element("bdi", "", thread.summary));
  noteOf.set(summary, { thread, comment: thread.comments[0], holder });
  return element("details", "thread", summary, ...comments, footer);
}

function drawComment(thread, comment, holder) {
  const part = (title, rows) => element("div", "part", element("p", "", title), rows?.length && drawTable(rows, title));
  const header = element(
    "header",
    "",
    element("span", comment.isOwn ? "face own" : "face", [...comment.who][0].toUpperCase()),
    element("b", "", element("bdi", "", comment.who)),
    ...comment.facts.map((fact) => element("span", "fact", fact)),
    element("span", "tools", ...host.controlsOf({ thread, comment, holder }), element("span", "id", comment.id)),
  );
  const made = element(
    "div",
    "said stop",
    header,
    comment.body && prose(comment.body),
    ...comment.parts.map((each) => part(each.title, each.rows)),
  );
  noteOf.set(made, { thread, comment, holder });
  return made;
}

function drawAnnotation(annotation) {
  const made = element(
    "div",
    `annotation stop ${annotation.level}`,
    element("bdi", "source", annotation.source),
    prose(annotation.text),
    element("span", "tools", ...host.controlsOf({ annotation })),
  );
  made.firstChild.title = annotation.level;
  noteOf.set(made, { annotation });
  return made;
}

// In the order of the page, from the cursor.
async function stepThroughAnnotations(direction) {
  const order = new Map(itemsInOrder(true).map((item, at) => [item, at]));
  const rank = (item, line, at) => [order.get(item) ?? -1, line, at];
  const compare = (a, b) => direction * (a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
  const all = state.annotations.map((note, at) => ({ note, rank: rank(homes.get(note.home), note.end, at) }));
  if (!all.length) return say("There are no annotations.");
  all.sort((a, b) => compare(a.rank, b.rank));
  closeDock();
  const item = current();
  const at = all.find(({ note }) => note.key === noteOf.get(cursor.node)?.annotation?.key);
  const here = at?.rank ?? rank(item, lineIn(cursor.node, "head")?.new ?? 0, -1);
  const next = all.find((each) => compare(each.rank, here) > 0) ?? all[0];
  await goToNote(next.note);
  say(`Annotation ${direction > 0 ? all.indexOf(next) + 1 : all.length - all.indexOf(next)} of ${all.length}.`);
}

async function goToNote(note) {
  const home = homes.get(note.home);
  await home?.reveal();
  const stop = (home ?? overviewNotes).notes.get(note.key)?.node.querySelector(".stop:not(.line)");
  return stop ? point(home, stop) : goTo(home);
}
