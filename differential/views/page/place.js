// The reader's place: which card is current, and keeping a line where it is while the page changes round it.

const BAR_HEIGHT = 40; // Pixels: a card's sticky heading, as in diff.css.
const LEAST_SHOWING = 60; // Pixels. With less on the screen, a card shows little but its heading, and has been left.
const CALM_FRAMES = 3; // With no shift for so long, the blocks nearby have their real heights.
const SAVE_DELAY = 300; // Milliseconds. Safari refuses a page that writes its history much more often.
let chosen = null; // The card, fold or group that a key, a click or a link led to, until it is scrolled away.
let pointed = null;
let holding = null;
let saving;

const boxOf = (node) => node.getBoundingClientRect();
const topEdge = () => byId("toolbar").offsetHeight;
const readingEdge = () => topEdge() + LEAST_SHOWING;

// Scroll an element or a range to a height on the screen. Blocks on the way take their real height only once they are
// near, so this goes on for some frames, or until the reader acts.
function hold(target, top) {
  const own = (holding = {});
  const align = (calm, left) => {
    if (holding !== own) return;
    const before = scrollY;
    scrollBy(0, boxOf(target).top - (top.call ? top() : top));
    calm = Math.abs(scrollY - before) < 1 ? calm + 1 : 0;
    if (calm < CALM_FRAMES && left) return requestAnimationFrame(() => align(calm, left - 1));
    holding = null;
    markCurrent();
  };
  align(0, 10 * CALM_FRAMES);
}

function choose(item) {
  chosen = item;
  markCurrent();
}

// Show a cell or a row, or the part of it that matters.
function point(target, item, part = target) {
  pointed?.classList.remove("pointed");
  pointed = target;
  target.classList.add("pointed");
  for (let box = target; (box = box.parentElement?.closest("details")); ) box.open = true;
  hold(part, innerHeight * 0.4);
  choose(item);
}

function goTo(item, focus = true) {
  if (!item) return;
  if (focus) item.heading.focus({ preventScroll: true });
  if (item instanceof Card) drawNow(item.body);
  if (item instanceof Fold) hold(item.element, item.roomAbove());
  else hold(item.element, topEdge() + 12);
  choose(item);
}

function isShowing(item) {
  const { top, bottom, height } = boxOf(item.element);
  return height > 0 && top < innerHeight - BAR_HEIGHT && (top >= topEdge() || bottom > readingEdge());
}

// The innermost card or fold at the top of the screen.
function itemAtTop() {
  const isReached = (item) => item.element && isShowing(item) && boxOf(item.element).top < readingEdge();
  const near = groups.filter(({ section }) => boxOf(section).bottom > topEdge() && boxOf(section).top < innerHeight);
  let item = near.flatMap((group) => group.items).find(isShowing);
  for (let inner = item; inner; inner = item.isOpen && (item.folds ?? item.cards).find(isReached)) item = inner;
  return item;
}

// What the keys act on, and what the page and its contents mark.
function current() {
  if (chosen && !holding && !isShowing(chosen)) chosen = null;
  return chosen ?? itemAtTop();
}

function outermost(item) {
  while (item?.fold ?? item?.parent) item = item.fold ?? item.parent;
  return item;
}

function markCurrent() {
  const item = outermost(current());
  const before = document.querySelector(".current");
  if (before !== item?.element) {
    before?.classList.remove("current");
    item?.element.classList.add("current");
  }
  markInContents(item);
  const top = itemAtTop();
  if (top?.list) top.nameFileOnScreen();
}

// A place is a line of a card, or else the top of a card or a fold, with its height on the screen.
function placeIn(item) {
  if (!item || boxOf(byId("overview")).bottom > innerHeight / 2) return { top: scrollY };
  const block = item instanceof Card && item.isOpen && item.isStuck() && item.blockOnScreen();
  const cells = block ? block.rows.filter((row) => codeCells.get(row)?.isConnected) : [];
  const line = cells.find((row) => boxOf(codeCells.get(row)).bottom > topEdge() + BAR_HEIGHT) ?? cells.at(-1);
  if (!line) return { key: item.key, top: boxOf(item.element).top };
  return { key: item.key, line: { file: block.file, old: line.old, new: line.new }, top: boxOf(codeCells.get(line)).top };
}

function returnTo({ key, line, top }) {
  const item = items.get(key);
  if (!item) return scrollTo(0, key ? 0 : top);
  (item.fold ?? item.parent)?.reveal();
  hold((line && item.cellNearest(line)) || item.element, top);
}

function keepingPlace(change, item = itemAtTop()) {
  const place = placeIn(item);
  change();
  returnTo(place);
  saveSoon();
}

// Each entry of the history has its place, so that Back, Forward and a reload return there.
function savePlace() {
  clearTimeout(saving);
  const keysOf = (wanted) => [...items.values()].filter(wanted).map((item) => item.key);
  const open = keysOf((item) => item instanceof Fold && item.element && item.isOpen);
  history.replaceState({ ...history.state, place: placeIn(itemAtTop()), open, wide: keysOf((item) => item.widened) }, "");
}

function saveSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, SAVE_DELAY);
}

function jump(address) {
  savePlace();
  history.pushState({ jumped: true }, "", address);
  follow(address);
}

function arrive() {
  clearTimeout(saving);
  const { place } = history.state ?? {};
  chosen = null;
  if (place && (!place.key || items.has(place.key))) returnTo(place);
  else follow(location.hash);
  markCurrent();
}

// "#g3", "#h12", "#h12:88" for a line of a hunk, "#h12:-88" for a removed one, or "#n2" for a notice's excerpt.
function follow(address) {
  const [id, number] = address.slice(1).split(":");
  if (id === "overview") {
    byId(id).focus({ preventScroll: true });
    chosen = null;
    return hold(document.body, 0);
  }
  if (/^n\d+$/.test(id)) return showOutside(Number(id.slice(1)));
  const home = homes.get(id);
  if (!home) return goTo(groups.find((group) => group.id === id));
  const block = home.shownBlocks?.find((block) => block.hunks.includes(id));
  home.reveal(block);
  const first = block?.rows.find((row) => row.opens === id);
  if (!first) return goTo(home);
  const line = block.rows.find((row) => (number < 0 ? row.old === -number && !row.original : row.new === Number(number)));
  home.heading.focus({ preventScroll: true });
  point(codeCells.get(line ?? first), home);
}

function startPlace() {
  history.scrollRestoration = "manual";
  const { open = [], wide = [] } = history.state ?? {};
  for (const key of open) items.get(key)?.reveal();
  for (const key of wide) if (items.get(key)?.element) items.get(key).setWide(true);
  arrive();
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    addEventListener(type, () => (holding = null), { capture: true, passive: true });
  }
  addEventListener("scroll", () => (markCurrent(), saveSoon()), { passive: true });
  addEventListener("beforeunload", savePlace);
  addEventListener("popstate", arrive);
  for (const type of ["focusin", "pointerdown"]) {
    addEventListener(type, ({ target }) => {
      const item = owners.get(target.closest?.(".card, .fold, .group > header"));
      if (item) choose(item);
    });
  }
  addEventListener("click", (event) => {
    const address = event.target.closest?.("a")?.getAttribute("href");
    if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return saveSoon();
    event.preventDefault();
    jump(address);
  });
}
