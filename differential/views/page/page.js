// The page's switches, and its start.

const MOST_DRAWN_AHEAD = 3000; // Rows. A change of no more is drawn whole, for a screen reader and the browser's own search.
const narrow = matchMedia("(max-width: 900px)"); // As in page.css. Two columns of code do not fit.
const tight = matchMedia("(max-width: 1200px)"); // Likewise. They fit, but not well beside the sidebar.

function choose(name, value) {
  stored.set(name, value);
  return keepingPlace(arrange);
}

function arrange() {
  const split = stored.get("view") === "split" && !narrow.matches;
  // Until the reader chooses, the sidebar gives way to two columns of code.
  const hasSidebar = stored.get("sidebar") ? stored.get("sidebar") === "on" : !(split && tight.matches);
  const [byFile, hasFiles, theme] = [
    stored.get("order") === "files",
    stored.get("contents") === "files",
    stored.get("theme"),
  ];
  if (theme) document.documentElement.dataset.theme = theme;
  const isDark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const pressed = {
    split,
    theme: isDark,
    "file-order": byFile,
    "show-sidebar": hasSidebar,
    "show-files": hasFiles,
    "show-tree": !hasFiles,
  };
  for (const id in pressed) byId(id).ariaPressed = pressed[id];
  document.body.classList.toggle("no-sidebar", !hasSidebar);
  [byId("files").hidden, byId("contents").hidden] = [!hasFiles, hasFiles];
  if (hasFiles) drawFiles();
  if (tight.matches) byId("menu").prepend(byId("often"));
  else byId("help").before(byId("often"));
  if (!outermost.length || byFile !== document.body.matches(".by-file")) {
    arrangeBlocks(byFile);
    showTicksOf([...items.values()]);
  }
  if (split !== splitView) {
    splitView = split;
    for (const item of items.values()) if (item.table) item.layOut();
  }
  markInSidebar(cursor.item);
}

async function drawAhead() {
  if (sumOf(outermost, (item) => item.size ?? 0) > MOST_DRAWN_AHEAD) return;
  await new Promise((go) => (window.requestIdleCallback ?? setTimeout)(go));
  await Promise.all(outermost.map((item) => item.draw()));
}

const remark = (text, isWarning) => element("p", isWarning ? "remark warning" : "remark", ...withCode(text));

function showRemarks() {
  byId("remarks").replaceChildren(...state.remarks.map(({ text, warning }) => remark(text, warning)));
}

async function start() {
  for (const said of document.querySelectorAll("#overview .prose"))
    said.replaceChildren(...prose(said.textContent).childNodes);
  arrange();
  startTrees();
  startKeys();
  startSearch();
  takeSeen(data.served ? state.seen : ticksInBrowser());
  showRemarks();
  showAllNotes();
  if (!data.served) addEventListener("storage", () => takeSeen(ticksInBrowser())); // From another tab.
  for (const width of [narrow, tight]) width.addEventListener("change", () => attempt(() => keepingPlace(arrange)));
  byId("show-tree").onclick = () => choose("contents", "tree");
  byId("show-files").onclick = () => choose("contents", "files");
  byId("dock-back").onclick = () => attempt(backInDock);
  byId("dock-close").onclick = closeDock;
  await attempt(startPlace);
  document.documentElement.dataset.ready = "";
  drawAhead().catch((error) => error instanceof Refusal || reportError(error));
}

addEventListener("DOMContentLoaded", () => inOrder(start));
