// The keys. An action that `differential review` also has is on the same key.

const isGroup = (item) => Boolean(item.section);
const isUnread = (item) => item.tick && !item.seen;
let tabbed = false; // Whether the Tab key put the focus where it is.

function step(direction, wanted) {
  const all = [...document.querySelectorAll(".group > header, .card, .fold")].filter((node) => !node.closest("[hidden]")).map((node) => owners.get(node));
  const from = current();
  // What is current only because it is the first on the screen, and starts lower down, is still ahead.
  const isAhead = (item) => boxOf(item.element).top >= readingEdge();
  const isBetween = !from || (from !== chosen && isAhead(from));
  const next = isBetween ? all.findIndex(isAhead) : all.indexOf(from) + 1;
  const at = next < 0 ? all.length : next;
  const found = (direction > 0 ? all.slice(at) : all.slice(0, isBetween ? at : at - 1).reverse()).find(wanted);
  goTo(found);
  return found;
}

function nextUnread() {
  if (!step(1, isUnread)) goTo(groups.flatMap((group) => group.cards).find(isUnread));
}

function tickAndGoOn(item) {
  const cards = item?.tick ? [item] : item && isGroup(item) ? item.cards : [];
  if (!cards.length) return;
  const seen = !cards.every((card) => card.seen);
  setSeen(cards, seen);
  goTo(item);
  if (seen) step(1, isUnread);
}

// The current card, or the one whose fold is current.
function setContext(isWide) {
  let card = current();
  while (card && !card.wide) card = card.fold ?? card.parent;
  card?.widen(isWide ?? !card.widened);
}

function peek() {
  const item = current();
  if (item instanceof Fold) return item.togglePeek();
  const isOnScreen = (node) => boxOf(node).top > topEdge() + BAR_HEIGHT && boxOf(node).bottom < innerHeight;
  const buttons = [...(item?.element.querySelectorAll(".peeker") ?? []), ...document.querySelectorAll(".peeker")];
  buttons.find(isOnScreen)?.click();
}

function show(box) {
  if (!box) return;
  for (const details of [box, ...box.querySelectorAll(":scope > details")]) details.open = true;
  hold(box, topEdge() + 12);
}

const scrollScreens = (screens) => scrollBy(0, screens * (innerHeight - readingEdge() - ROW_HEIGHT));
const nextItem = () => step(1, (item) => !isGroup(item));
const previousItem = () => step(-1, (item) => !isGroup(item));

const KEYS = {
  j: nextItem,
  "]": nextItem,
  k: previousItem,
  "[": previousItem,
  n: () => (matches.length ? stepThroughMatches(1) : step(1, isGroup)),
  N: () => stepThroughMatches(-1),
  p: () => step(-1, isGroup),
  ".": nextUnread,
  " ": (event) => scrollScreens(event.shiftKey ? -1 : 1),
  b: () => scrollScreens(-1),
  g: () => follow("#overview"),
  G: () => groups.length && hold(groups.at(-1).section, () => innerHeight - groups.at(-1).section.offsetHeight - 12),
  Backspace: () => history.state?.jumped && history.back(),
  x: () => tickAndGoOn(outermost(current())),
  X: () => tickAndGoOn(groupOf(current())),
  u: () => goTo(undoTick()),
  o: () => current()?.heading.click(),
  "+": () => setContext(true),
  "=": () => setContext(true),
  "-": () => setContext(false),
  c: () => setContext(),
  m: peek,
  i: () => jump("#overview"),
  "!": () => (jump("#overview"), show(document.querySelector(".notices"))),
  C: () => byId("comments") && (jump("#overview"), show(byId("comments"))),
  s: () => byId("split").click(),
  S: () => byId("sidebar").click(),
  t: () => byId("theme").click(),
  "/": () => byId("search").select(),
  Escape: endSearch,
  "?": () => byId("help").click(),
};

addEventListener("pointerdown", () => (tabbed = false));
addEventListener("keydown", (event) => {
  if (event.key === "Tab") tabbed = true;
  const busy = event.target === byId("search") || byId("keys").open || !byId("use-keys").checked;
  // Some keyboards need AltGr or Option for a bracket.
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !(event.altKey && !event.metaKey && "[]".includes(event.key));
  if (busy || modified || !Object.hasOwn(KEYS, event.key)) return;
  if (event.key === " " && tabbed) return; // Then it presses the control, as it must for those who have no mouse.
  tabbed = false;
  event.preventDefault();
  KEYS[event.key](event);
});
