// The reader's place: the cursor, and keeping a line where it is while the page changes round it.

const BARS_HEIGHT = 66; // Pixels: the sticky headings of a card and of a block, as in diff.css.
const LEAST_SHOWING = 30; // Pixels below those. With less on the screen, a block has been left.
const CALM_FRAMES = 3; // With no shift for so long, the blocks nearby have their real heights.
const LONGEST_HOLD = 3000; // Milliseconds. Until then, dragging the scroll bar may have no effect.
const SAVE_DELAY = 300; // Milliseconds. Safari refuses a page that writes its history much more often.

// `item` is what the keys act on, and `node` a row or a heading in it. A selection runs from `anchor` to `node`.
const cursor = { item: null, node: null, anchor: null, side: "head" };
let holding = null;
let saving;

const topEdge = () => byId("toolbar").offsetHeight;
const readingEdge = () => topEdge() + BARS_HEIGHT;
const bottomEdge = () => innerHeight - byId("dock").offsetHeight;
const isInDock = (node) => byId("dock").contains(node);

// Scroll an element or a range to a height on the screen. Blocks on the way take their real height only once they are
// near, so this goes on for some frames, or until the reader acts.
function hold(target, top) {
  const own = (holding = {});
  const until = performance.now() + LONGEST_HOLD;
  const align = (calm) => {
    if (holding !== own) return;
    const before = scrollY;
    if (target.isConnected !== false) scrollBy(0, boxOf(target).top - top);
    calm = Math.abs(scrollY - before) < 1 && !awaitedBlocks ? calm + 1 : 0;
    if (calm < CALM_FRAMES && performance.now() < until) return requestAnimationFrame(() => align(calm));
    holding = null;
    current();
  };
  align(0);
}

function setCursor(item, node, anchor = null) {
  for (const name of ["cursor", "selected", "current"]) {
    for (const old of document.querySelectorAll(`.${name}`)) old.classList.remove(name);
  }
  Object.assign(cursor, { item, node, anchor });
  document.body.dataset.side = cursor.side;
  item?.element.classList.add("current");
  item?.card?.element.classList.add("current");
  node?.classList.add("cursor");
  if (anchor) for (const row of selectedRows()) row.classList.add("selected");
  if (!isInDock(item?.element ?? node)) markInSidebar(item);
}

function selectedRows() {
  const { anchor, node } = cursor;
  if (!anchor) return node?.matches(".line") ? [node] : [];
  const [first, last] = [anchor.rowIndex, node.closest("tr").rowIndex].sort((a, b) => a - b);
  return [...anchor.closest("table").rows].slice(first, last + 1).filter((row) => row.matches(".line"));
}

// With the focus, so that a screen reader follows, and Tab goes on from there.
function focusCursor(item, node, anchor = null) {
  setCursor(item, node, anchor);
  if (!node || document.activeElement.matches(TEXT_FIELDS)) return;
  if (!node.matches("summary")) node.tabIndex = -1;
  node.focus({ preventScroll: true });
}

// Puts the cursor on a row, and brings it, or the part of it that matters, into view.
function point(item, node, part = node) {
  for (let box = node; (box = box.parentElement?.closest("details"));)
    if (node.parentElement !== box || !node.matches("summary")) box.open = true;
  focusCursor(item, node);
  if (isInDock(node))
    byId("peek").scrollBy(0, boxOf(part).top - boxOf(byId("peek")).top - byId("peek").offsetHeight / 3);
  else hold(part, Math.max(bottomEdge() * 0.4, readingEdge()));
}

// Puts it at the top of the screen, under the headings that it is the first below.
async function goTo(item) {
  if (!item) return;
  await item.draw();
  const isFirst = item instanceof Block && (item.card.blocks[0] === item || item.card.isClosed);
  let top = isFirst ? item.card.element : item.element;
  if (top.parentElement.matches(".group > div") && !top.previousSibling) top = top.closest(".group");
  // A fold is of no use without its exemplar, which is above it.
  const room = item.parent?.isOpen ? Math.min(boxOf(top).top - boxOf(item.parent.element).top, bottomEdge() / 2) : 0;
  const isInCard = !isFirst && (item.card ?? item.parent?.card);
  focusCursor(item, item.stop);
  hold(top, topEdge() + (isInCard ? isInCard.header.offsetHeight : 12) + room);
}

function isInView(node) {
  if (!node?.isConnected || !node.offsetHeight) return false;
  // A sticky heading is always on the screen, so it counts only while it is at the top of its block.
  const isHeading = node.matches(".scope, .card > header");
  const { top, bottom } = boxOf(isHeading ? node.parentElement : node);
  return isInDock(node) || (top < bottomEdge() && (isHeading ? top >= topEdge() : bottom > readingEdge()));
}

function isShowing(item) {
  const { top, bottom } = boxOf(item.card?.isClosed ? item.card.element : item.element);
  return top < bottomEdge() - BARS_HEIGHT && (top >= topEdge() || bottom > readingEdge() + LEAST_SHOWING);
}

// Under the overview, or at the bottom of the screen, a block is not being read yet.
function itemAtTop() {
  if (boxOf(byId("overview")).bottom > readingEdge() + LEAST_SHOWING) return null;
  const { left, width } = boxOf(byId("groups"));
  for (let y = readingEdge() + LEAST_SHOWING; y < bottomEdge() * 0.7; y += ROW_HEIGHT) {
    const item = document
      .elementsFromPoint(left + width / 2, y)
      .map(itemAround)
      .find(Boolean);
    if (item) return item;
  }
  return null;
}

// What the keys act on. Once the cursor is scrolled away, it is what is at the top of the screen.
function current() {
  const { item, node, anchor } = cursor;
  if (holding || anchor?.isConnected || isInView(node) || (item && isInDock(item.element))) return item;
  // At the end the last blocks are still on the screen, and one key too many must not unmark them.
  const isAtEnd = document.activeElement === byId("end") && boxOf(byId("end")).top < bottomEdge() / 2;
  const now = item && isShowing(item) ? item : isAtEnd ? null : itemAtTop();
  if (now !== item || node) setCursor(now, null);
  return now;
}

function stopsIn(item) {
  if (item instanceof Block && !item.head) item.drawFrame();
  const isOwn = (node) => node !== item.head && node.checkVisibility() && !node.matches(":is(.excerpt, .part) .line");
  const boxes = item instanceof Fold || item.isList ? [item.apart] : [item.element];
  const isHeaded = item.stop?.offsetHeight && !(item.card?.isClosed && item.card.blocks[0] !== item);
  return [
    ...(isHeaded ? [item.stop] : []),
    ...boxes.flatMap((box) => [...box.querySelectorAll(".stop")].filter(isOwn)),
  ];
}

// The cursor's row, which is the first on the screen if it had none.
function currentNode() {
  const item = current();
  if (item && !cursor.node) setCursor(item, stopsIn(item).find(isInView) ?? item.stop);
  return cursor.node;
}

function scrollToCursor() {
  if (isInDock(cursor.node)) return cursor.node.scrollIntoView({ block: "nearest" });
  const { top, bottom } = boxOf(
    cursor.node.matches(".scope, .card > header") ? cursor.node.parentElement : cursor.node,
  );
  const [least, most] = [readingEdge(), bottomEdge() - 3 * ROW_HEIGHT];
  const below = Math.min(bottom, top + cursor.node.offsetHeight) - most;
  scrollBy(0, top < least ? top - least : Math.max(Math.min(below, top - least), 0));
}

async function moveByRow(direction) {
  const wasPlaced = isInView(cursor.node);
  const node = currentNode();
  let item = cursor.item ?? noteOf.get(node)?.holder;
  if (!item) {
    const { top } = boxOf(byId("groups"));
    const isNext = direction > 0 && topEdge() < top && top < bottomEdge();
    return isNext ? goTo(outermost[0]) : scrollBy(0, direction * 3 * ROW_HEIGHT);
  }
  const stops = cursor.anchor ? stopsIn(item).filter((stop) => stop.matches(".line")) : stopsIn(item);
  let next = wasPlaced || cursor.anchor ? stops[stops.indexOf(node) + direction] : node;
  const order = next || cursor.anchor || isInDock(node) ? [] : itemsInOrder();
  for (let at = order.indexOf(item) + direction; !next && order[at]; at += direction) {
    await (item = order[at]).draw();
    next = stopsIn(item).at(direction > 0 ? 0 : -1);
  }
  if (!next) return isInDock(node) || scrollBy(0, direction * 3 * ROW_HEIGHT);
  focusCursor(item.isList ? null : item, next, cursor.anchor);
  scrollToCursor();
}

// A place is a line of a block, or else the top of a block or a fold, with its height on the screen.
function placeIn(item) {
  if (!item || isInDock(item.element)) return { top: scrollY };
  const isCursor = cursor.item === item && isInView(cursor.node) && lineIn(cursor.node, cursor.side);
  const isPassed = item.table && item.isOpen && boxOf(item.element).top < topEdge();
  const row = isCursor
    ? cursor.node
    : isPassed && [...item.table.rows].find((each) => each.matches(".line") && isInView(each));
  if (!row) return { key: item.key, top: boxOf(item.element).top };
  const { old, new: now } = lineIn(row, cursor.side);
  return { key: item.key, line: { old, new: now }, top: boxOf(row).top, isCursor: Boolean(isCursor) };
}

function placeNow() {
  const item = current();
  return placeIn(item && !isInDock(item.element) ? item : itemAtTop());
}

async function returnTo({ key, line, top, isCursor }) {
  const item = items.get(key);
  if (!item) return scrollTo(0, key ? 0 : top);
  item.fold?.reveal();
  await (line ? item.reveal() : item.draw());
  const distance = (row) =>
    row.old === line.old && row.new === line.new ? -1 : Math.abs((row.new ?? row.old) - (line.new ?? line.old));
  const nearest =
    line &&
    item.shownRows.filter((row) => row.code).reduce((best, row) => (distance(row) < distance(best) ? row : best));
  const row = item.cells?.get(nearest)?.parentElement;
  if (!isInDock(cursor.node) && !cursor.node?.isConnected) setCursor(item, isCursor ? row : null);
  hold(row ?? item.element, top);
}

async function keepingPlace(change, place = placeNow()) {
  change();
  await returnTo(place);
  saveSoon();
}

// Each entry of the history has its place, so that Back, Forward and a reload return there.
function savePlace(place = placeNow()) {
  clearTimeout(saving);
  const all = [...items.values()];
  const open = all.filter((item) => item instanceof Fold && item.isOpen).map((item) => item.key);
  const wide = all.filter((item) => item.widened).map((item) => [item.key, item.ranges]);
  history.replaceState({ ...history.state, version: data.version, place, open, wide }, "");
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, SAVE_DELAY);
}

function leaveTrail(address, place) {
  savePlace(place);
  history.pushState({ jumped: true }, "", address);
}

function arrive() {
  clearTimeout(saving);
  const { place } = history.state ?? {};
  setCursor(null, null);
  return place && (!place.key || items.has(place.key)) ? returnTo(place) : follow(location.hash);
}

// "#g3", "#h12", or "#n2" for a place that the overview names.
async function follow(address) {
  const id = address.slice(1);
  if (/^n\d+$/.test(id)) return data.places[id.slice(1)] && goToPlace(data.places[id.slice(1)]);
  closeDock();
  if (homes.has(id)) return goToHunk(id);
  const group = groups.find((each) => each.id === id);
  if (group) return goTo(group.entries[0]);
  const section = ["overview", "end"].includes(id) && byId(id);
  if (!section) return;
  setCursor(null, null);
  section.focus({ preventScroll: true });
  if (id === "end") hold(section, bottomEdge() / 3);
  else hold(document.body, 0);
}

async function goToHunk(hunk) {
  const home = homes.get(hunk);
  await home.reveal();
  const row = home.cells?.get(home.shownRows.find((line) => line.opens === hunk && !line.aside))?.parentElement;
  return row ? point(home, row) : goTo(home);
}

// A place that the diff does not draw is shown in the dock.
async function goToPlace(place) {
  const home = homeOf(place);
  await home?.reveal();
  const row = home?.rowOf?.(place);
  if (!row && !(home && (!place.line || home instanceof Fold))) return showPlaces("Outside the diff", [place]);
  closeDock();
  cursor.side = place.side ?? "head";
  return row ? point(home, row) : goTo(home);
}

function jumpToPlace(place) {
  if (homeOf(place)) leaveTrail();
  return goToPlace(place);
}

function jump(address) {
  leaveTrail(address);
  return follow(address);
}

async function startPlace() {
  history.scrollRestoration = "manual";
  for (const type of ["wheel", "touchstart", "pointerdown", "mousedown", "keydown"]) {
    addEventListener(type, () => (holding = null), { capture: true, passive: true });
  }
  addEventListener("scroll", () => (current(), saveSoon()), { passive: true });
  addEventListener("beforeunload", () => savePlace());
  addEventListener("popstate", () => attempt(() => (closeDock(), arrive())));
  addEventListener("pointerdown", ({ target, shiftKey }) => {
    const stop = target.closest(".said, .annotation") ?? target.closest(".stop");
    if (!stop || target.closest(".excerpt > table")) return;
    if (stop.closest(".split") && stop.matches(".line"))
      cursor.side = target.closest("td")?.cellIndex < 2 ? "base" : "head";
    const from = cursor.anchor ?? cursor.node;
    const goesOn =
      shiftKey && stop.matches(".line") && from?.matches(".line") && from.parentElement === stop.parentElement;
    setCursor(itemAround(stop), stop, goesOn ? from : null);
  });
  addEventListener("click", (event) => {
    const address = event.target.closest("a")?.getAttribute("href");
    if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return saveSoon();
    event.preventDefault();
    attempt(() => jump(address));
  });

  const { version, place, open = [], wide = [] } = history.state ?? {};
  if (version && version !== data.version) {
    // Another plan has been taken in. What is still to be read stays in view.
    const item = items.get(place.key);
    return item && isUnread(item) ? returnTo(place) : place.key && goTo(itemsInOrder().find(isUnread));
  }
  for (const key of open) items.get(key)?.reveal();
  for (const [key, ranges] of wide) (await items.get(key)?.showRange(ranges))?.();
  return arrive();
}
