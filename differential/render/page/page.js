// Moving about the page, its switches, and its start.

const MOST_DRAWN_AHEAD = 4000; // Blocks drawn in idle time, for a screen reader and the browser's own search.
let current = null; // The heading of the group, card or fold that the keys act on.
let pointed = null;

function point(target, heading) {
  pointed?.classList.remove("pointed");
  pointed = target;
  target.classList.add("pointed");
  current = heading;
  target.scrollIntoView({ block: "center" });
  // Blocks on the way take their real height only once they are near the screen.
  requestAnimationFrame(() => requestAnimationFrame(() => target === pointed && target.scrollIntoView({ block: "center" })));
}

function goTo(heading) {
  if (!heading) return;
  current = heading;
  heading.focus({ preventScroll: true });
  (owners.get(heading)?.element ?? heading).scrollIntoView();
}

// "#g3", "#h12", or "#h12:88" for one line of a hunk.
function follow(address) {
  const [id, number] = address.slice(1).split(":");
  const home = homes.get(id);
  if (!home) return goTo(groups.find((group) => group.id === id)?.heading);
  const block = home.shownBlocks?.find((block) => block.hunks.includes(id));
  home.reveal(block);
  const first = block?.rows.find((row) => row.opens === id);
  if (!first) return goTo(home.heading);
  const line = block.rows.find((row) => row.new === Number(number));
  home.heading.focus({ preventScroll: true });
  point(codeCells.get(line ?? first), home.heading);
}

function isOnScreen(heading) {
  const { top, bottom } = (owners.get(heading)?.element ?? heading).getBoundingClientRect();
  return bottom > byId("toolbar").offsetHeight && top < innerHeight;
}

function stops() {
  return [...document.querySelectorAll(".group > header, .heading")].filter((heading) => !heading.closest("[hidden]"));
}

// Where the reader is: at `current`, unless they have scrolled away from it.
function here() {
  return current && isOnScreen(current) ? current : null;
}

function step(direction, wanted) {
  const all = stops();
  const from = here();
  const edge = byId("toolbar").offsetHeight;
  const below = () => all.findIndex((heading) => (owners.get(heading)?.element ?? heading).getBoundingClientRect().top >= edge);
  let at = from ? all.indexOf(from) : below();
  if (at < 0) at = all.length;
  if (!from && direction > 0) at -= 1;
  goTo((direction > 0 ? all.slice(at + 1) : all.slice(0, at).reverse()).find(wanted));
}

function actedOn() {
  return owners.get(here() ?? stops().find((heading) => owners.has(heading) && isOnScreen(heading)));
}

function tickAndGoOn() {
  const group = groups.find((group) => group.heading === here());
  let item = group ? null : actedOn();
  while (item && !item.tick) item = item.fold ?? item.parent;
  const cards = group?.cards ?? (item ? [item] : []);
  if (!cards.length) return;
  const seen = !cards.every((card) => card.seen);
  setSeen(cards, seen);
  goTo((group ?? item).heading);
  if (seen) step(1, (heading) => owners.get(heading)?.tick && !owners.get(heading).seen);
}

function setSplit(split) {
  splitView = split;
  byId("split").ariaPressed = split;
  const kept = actedOn();
  for (const group of groups) for (const card of group.allCards) if (card.element) card.layOut();
  if (kept?.element.getBoundingClientRect().top < 0 || (kept && !isOnScreen(kept.heading))) goTo(kept.heading);
  drawAhead();
}

function setTheme(theme) {
  if (theme) document.documentElement.dataset.theme = theme;
  byId("theme").ariaPressed = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
}

function drawAhead(budget = MOST_DRAWN_AHEAD) {
  (window.requestIdleCallback ?? setTimeout)(() => {
    const until = performance.now() + 12; // Within one frame.
    for (const box of undrawn.keys()) {
      if (budget-- <= 0) return;
      drawNow(box);
      if (performance.now() > until) return drawAhead(budget);
    }
  });
}

const isGroup = (heading) => !owners.has(heading);
const isItem = (heading) => owners.has(heading);
const KEYS = {
  j: () => step(1, isItem),
  k: () => step(-1, isItem),
  n: () => step(1, isGroup),
  p: () => step(-1, isGroup),
  x: tickAndGoOn,
  o: () => actedOn()?.heading.click(),
  c: () => actedOn()?.widen?.(),
  s: () => byId("split").click(),
  t: () => byId("theme").click(),
  "/": () => byId("search").select(),
  "?": () => byId("help").click(),
};

addEventListener("keydown", (event) => {
  const busy = event.target === byId("search") || byId("keys").open || !byId("use-keys").checked;
  if (busy || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("focusin", ({ target }) => {
  current = target.closest(".card, .fold")?.querySelector(".heading") ?? target.closest(".group > header") ?? current;
});
addEventListener("click", ({ target }) => {
  const address = target.closest?.("a")?.getAttribute("href");
  if (address === location.hash) follow(address); // The address stays, so there is no hashchange.
});
addEventListener("hashchange", () => follow(location.hash));
addEventListener("scroll", markPlaceInContents, { passive: true });

const narrow = matchMedia("(max-width: 900px)"); // As in page.css. Two columns of code do not fit.
const wantsSplit = () => stored.get("view") === "split" && !narrow.matches;
narrow.addEventListener("change", () => wantsSplit() !== splitView && setSplit(wantsSplit()));
byId("split").onclick = () => {
  stored.set("view", splitView ? "unified" : "split");
  setSplit(wantsSplit());
};
byId("theme").onclick = () => {
  stored.set("theme", byId("theme").ariaPressed === "true" ? "light" : "dark");
  setTheme(stored.get("theme"));
};
byId("help").onclick = () => byId("keys").showModal();
byId("close-keys").onclick = () => byId("keys").close();
byId("use-keys").checked = stored.get("keys") !== "off";
byId("use-keys").onchange = ({ target }) => stored.set("keys", target.checked ? "on" : "off");

setTheme(stored.get("theme"));
if (wantsSplit()) setSplit(true);
else drawAhead();
startTicks();
startMap();
startSearch();
follow(location.hash);
document.documentElement.dataset.ready = "";
