// The page's switches, and its start.

const MOST_DRAWN_AHEAD = 4000; // Blocks drawn in idle time, for a screen reader and the browser's own search.
const narrow = matchMedia("(max-width: 900px)"); // As in page.css. Two columns of code do not fit.
const tight = matchMedia("(max-width: 1200px)"); // Likewise. They fit, but not well beside the contents.

// Until the reader chooses, the contents give way to two columns of code.
function arrange() {
  const split = stored.get("view") === "split" && !narrow.matches;
  const sidebar = stored.get("sidebar") ? stored.get("sidebar") === "on" : !(split && tight.matches);
  byId("sidebar").ariaPressed = sidebar;
  byId("split").ariaPressed = split;
  document.body.classList.toggle("no-sidebar", !sidebar);
  if (split !== splitView) {
    splitView = split;
    for (const item of items.values()) if (item instanceof Card && item.element) item.layOut();
  }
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

for (const width of [narrow, tight]) width.addEventListener("change", () => keepingPlace(arrange));
byId("split").onclick = () => {
  stored.set("view", splitView ? "unified" : "split");
  keepingPlace(arrange);
};
byId("sidebar").onclick = () => {
  stored.set("sidebar", byId("sidebar").ariaPressed === "true" ? "off" : "on");
  keepingPlace(arrange);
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
arrange();
startTicks();
startMap();
startSearch();
startPlace();
document.documentElement.dataset.ready = "";
