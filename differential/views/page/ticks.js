// Ticks: which hunks have been seen. They start as the plan's marks, and are kept in the browser.

function isSeen(hunk) {
  const { key, seen } = data.toRead[hunk];
  const tick = stored.get(`tick.${key}`);
  return tick === null ? seen : tick === "1";
}

const seenHunks = new Set();

function loadTicks() {
  seenHunks.clear();
  for (const hunk in data.toRead) if (isSeen(hunk)) seenHunks.add(hunk);
  showTicks();
}

const undoable = [];

function store(hunk, seen) {
  stored.set(`tick.${data.toRead[hunk].key}`, seen ? "1" : "0");
  if (seen) seenHunks.add(hunk);
  else seenHunks.delete(hunk);
}

function setSeen(cards, seen) {
  const hunks = cards.flatMap((card) => card.hunks).filter((hunk) => seenHunks.has(hunk) !== seen);
  undoable.push({ hunks, seen });
  for (const hunk of hunks) store(hunk, seen);
  showTicks();
}

// Returns the first card that it changed.
function undoTick() {
  const { hunks = [], seen } = undoable.pop() ?? {};
  for (const hunk of hunks) store(hunk, !seen);
  showTicks();
  return homes.get(hunks[0]);
}

function showTick(box, hunks) {
  const left = hunks.filter((hunk) => !seenHunks.has(hunk)).length;
  box.checked = left === 0;
  box.indeterminate = left > 0 && left < hunks.length;
  return left;
}

function showTicks() {
  for (const { id, heading, cards } of groups.filter((group) => group.cards.length)) {
    for (const card of cards) {
      const seen = showTick(card.tick, card.hunks) === 0;
      if (seen !== Boolean(card.seen)) card.setOpen(!seen);
      card.seen = seen;
      for (const shown of [card.element, card.entry]) shown?.classList.toggle("seen", seen);
    }
    const hunks = cards.flatMap((card) => card.hunks);
    const left = showTick(heading.querySelector("input"), hunks);
    const entry = byId(`to-${id}`);
    entry.classList.toggle("seen", left === 0);
    entry.querySelector(".state").textContent = left === hunks.length ? "" : left ? ` · ${counted(left, "hunk")} left` : " · seen";
  }
  const all = Object.keys(data.toRead);
  const left = all.filter((hunk) => !seenHunks.has(hunk));
  const linesIn = (hunks) => hunks.reduce((sum, hunk) => sum + data.toRead[hunk].lines, 0);
  const words = linesIn(left) ? counted(linesIn(left), "line") : counted(left.length, "hunk");
  byId("left").textContent = left.length ? `${words} left` : "Nothing left to read";
  byId("progress").value = left.length ? 1 - (linesIn(left) + left.length) / (linesIn(all) + all.length) : 1;
}

function startTicks() {
  for (const { heading, cards } of groups) {
    heading.querySelector("input")?.addEventListener("change", ({ target }) => setSeen(cards, target.checked));
    for (const card of cards) {
      card.tick.addEventListener("change", () => {
        const stuck = card.isStuck();
        setSeen([card], card.tick.checked);
        if (stuck) card.element.scrollIntoView();
      });
    }
  }
  addEventListener("storage", loadTicks); // From another tab.
  loadTicks();
}
