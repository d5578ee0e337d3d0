// The contents follow the reader: the group on screen is marked, and lists its files.

function fileList(group) {
  const ending = (path, parts) => path.split("/").slice(-parts).join("/");
  const names = [...new Set(group.cards.map((card) => card.file.path))].map((path) => ending(path, 1));
  const shared = new Set(names.filter((name, at) => names.indexOf(name) !== at));
  const items = group.cards.map((card) => {
    const name = card.list ?? ending(card.file.path, shared.has(ending(card.file.path, 1)) ? 2 : 1);
    card.entry = button("file", () => goTo(card.heading), name);
    card.entry.title = card.list ?? card.file.path;
    card.entry.classList.toggle("seen", Boolean(card.seen));
    return element("li", "", card.entry);
  });
  return element("ol", "files", ...items);
}

function markCurrent(selector, entry) {
  const before = document.querySelector(`#contents ${selector}[aria-current]`);
  if (before === (entry ?? null)) return;
  before?.removeAttribute("aria-current");
  entry?.setAttribute("aria-current", "location");
  entry?.scrollIntoView({ block: "nearest" });
}

function markPlaceInContents() {
  if (narrow.matches) return; // The contents are then a part of the page, and must keep still.
  const edge = byId("toolbar").offsetHeight + 60;
  const isReached = (box) => box.getBoundingClientRect().top < edge;
  const group = groups.findLast(({ section }) => isReached(section));
  const entry = group && byId(`to-${group.id}`);
  if (group?.cards.length > 1 && !entry.nextElementSibling) entry.after(fileList(group));
  markCurrent("a", entry);
  markCurrent(".file", group?.cards.findLast((card) => isReached(card.element))?.entry);
}
