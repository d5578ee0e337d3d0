// Ticks: which hunks have been seen. Served, they are the review's marks. Offline, they start as those, and the browser keeps them.

const seenHunks = new Set();
const undoable = []; // Functions.

const isUnreadHunk = (hunk) => data.hunks[hunk].read && !seenHunks.has(hunk);
const isUnread = (item) => !(item instanceof Fold && item.isOpen) && item.hunks.some(isUnreadHunk);
const linesIn = (hunks) => sumOf(hunks, (hunk) => data.hunks[hunk].lines);
const tickKey = (hunk) => `tick.${data.repository}.${data.hunks[hunk].key}`;

// With nothing to read, hunks are done only if they were marked.
function isDone(hunks) {
  const toRead = hunks.filter((hunk) => data.hunks[hunk].read);
  return (toRead.length ? toRead : hunks).every((hunk) => seenHunks.has(hunk));
}

function ticksInBrowser() {
  const marked = new Set(state.seen);
  return Object.keys(data.hunks).filter(
    (hunk) => (stored.get(tickKey(hunk)) ?? (marked.has(hunk) ? "1" : "0")) === "1",
  );
}

// Gives those that it changed.
async function tickInBrowser(hunks, seen) {
  const changed = hunks.filter((hunk) => seenHunks.has(hunk) !== seen);
  for (const hunk of changed) stored.set(tickKey(hunk), seen ? "1" : "0");
  takeSeen(ticksInBrowser());
  return changed;
}

// It shows at once, and is saved meanwhile.
function setSeen(marked, seen) {
  const changed = host.saveSeen(
    marked.flatMap((item) => item.hunks),
    seen,
  );
  attempt(() => changed);
  undoable.push(async () => {
    const saved = host.saveSeen(await changed, !seen);
    attempt(() => saved);
    say(seen ? "Unmarked." : "Marked again.");
    return goTo(marked[0]);
  });
}

function tickByMouse(marked, seen) {
  const isPassed = boxOf(marked[0].element).top < topEdge();
  setSeen(marked, seen);
  return isPassed ? goTo(marked[0]) : setCursor(marked[0], null);
}

// In a list, one key marks as much as is on the screen.
function inReach(item) {
  if (!item.card?.listed || !isUnread(item)) return [item];
  const below = item.card.blocks.slice(item.card.blocks.indexOf(item) + 1);
  const stop = below.findIndex(
    (block) => !block.table || !isUnread(block) || boxOf(block.element).bottom > bottomEdge(),
  );
  return [item, ...(stop < 0 ? below : below.slice(0, stop))];
}

function markAndGoOn(marked, name) {
  const hunks = marked.flatMap((item) => item.hunks);
  const seen = !isDone(hunks);
  const lines = linesIn(hunks.filter(isUnreadHunk));
  const isCutShort =
    !name &&
    marked[0].table &&
    marked[0].isOpen &&
    !marked[0].wasEndShown &&
    boxOf(marked[0].element).bottom > bottomEdge();
  setSeen(marked, seen);
  if (!seen) say("Unmarked.");
  else if (isCutShort) say("Marked, but its end had not been on the screen.", "warning", offerOfUndo());
  else say(`Marked ${name ?? (lines ? counted(lines, "line") : "it")}.`, "", offerOfUndo());
  return seen ? goToUnread() : goTo(marked[0]);
}

// Below the cursor, or else from the top, or else the end.
async function goToUnread() {
  const order = itemsInOrder();
  const at = order.indexOf(cursor.item) + 1;
  const next = [...order.slice(at), ...order.slice(0, at)].find(isUnread);
  if (!next) return follow("#end");
  await next.reveal();
  return goTo(next);
}

function undo() {
  return undoable.length ? undoable.pop()() : say("There is nothing to undo.");
}

const offerOfUndo = () => [keyOf("undo") ? `Undo (${keyOf("undo")})` : "Undo", undo];

function showTick(tick, hunks) {
  const box = tick.firstChild;
  box.checked = isDone(hunks);
  box.indeterminate = !box.checked && hunks.some((hunk) => seenHunks.has(hunk));
  return box.checked;
}

function showTicksOf(changed) {
  for (const item of changed) {
    item.element.classList.toggle("seen", isDone(item.hunks));
    if (item.tick) showTick(item.tick, item.hunks);
  }
  for (const card of new Set(changed.map((item) => item.card).filter(Boolean))) {
    card.element.classList.toggle("seen", showTick(card.tick, card.hunks));
    card.showOpen();
  }
}

// A block closes when it is marked, unless it is in a fold that was opened to see it.
function takeSeen(hunks) {
  const now = new Set(hunks);
  const flipped = [...now, ...seenHunks].filter((hunk) => now.has(hunk) !== seenHunks.has(hunk));
  seenHunks.clear();
  for (const hunk of now) seenHunks.add(hunk);
  const changed = new Set(
    flipped.map((hunk) => homes.get(hunk)).flatMap((item) => (item.fold ? [item, item.fold] : item)),
  );
  for (const item of changed) {
    if (item instanceof Block && (!item.fold || data.hunks[item.hunks[0]].read) && item.card)
      item.setOpen(!isDone(item.hunks));
  }
  showTicksOf([...changed]);
  showProgress();
}

// While files are changing, nothing is said to be finished.
function showProgress() {
  for (const group of groups) showTick(group.tick, group.hunks);
  const all = Object.keys(data.hunks).filter((hunk) => data.hunks[hunk].read);
  const left = all.filter(isUnreadHunk);
  let words = `${linesIn(left) ? counted(linesIn(left), "line") : counted(left.length, "hunk")} left`;
  const isAltered = state.altered.some((hunk) => !seenHunks.has(hunk));
  if (!left.length)
    words = state.stale ? "Out of date" : isAltered ? "Skipped lines have changed" : "Nothing left to read";
  byId("left").textContent = byId("end-title").textContent = words;
  byId("progress").value = left.length ? 1 - (linesIn(left) + left.length) / (linesIn(all) + all.length) : 1;
  document.body.classList.toggle("finished", !left.length && !state.stale && !isAltered);
  document.body.classList.toggle("stale", Boolean(state.stale));
  byId("next-unread").hidden = !left.length;
  showSeenInTrees();
}
