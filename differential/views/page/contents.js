// The contents follow the reader: the group on screen is marked, and lists its files.

const LONGEST_WORD = 22; // Characters: about a row of the contents at their narrowest.

function fileList(group) {
  const ending = (path, parts) => path.split("/").slice(-parts).join("/");
  const names = [...new Set(group.cards.map((card) => card.file.path))].map((path) => ending(path, 1));
  const shared = new Set(names.filter((name, at) => names.indexOf(name) !== at));
  const items = group.cards.map((card) => {
    const name = card.list ?? ending(card.file.path, shared.has(ending(card.file.path, 1)) ? 2 : 1);
    card.entry = button("file", () => goTo(card), name);
    card.entry.title = card.list ?? card.file.path;
    card.entry.classList.toggle("seen", Boolean(card.seen));
    return element("li", "", card.entry);
  });
  return element("ol", "files", ...items);
}

function markEntry(selector, entry) {
  const before = document.querySelector(`#contents ${selector}[aria-current]`);
  if (before === (entry ?? null)) return;
  before?.removeAttribute("aria-current");
  entry?.setAttribute("aria-current", "location");
  if (!entry) return;
  // Only the contents scroll: scrollIntoView could move the page too.
  const [own, list] = [entry, byId("contents")].map(boxOf);
  byId("contents").scrollBy(0, Math.min(own.top - list.top, 0) || Math.max(own.bottom - list.bottom, 0));
}

function markInContents(item) {
  if (narrow.matches) return; // The contents are then a part of the page, and must keep still.
  const group = groupOf(item);
  const entry = group && byId(`to-${group.id}`);
  if (group?.cards.length > 1 && !entry.nextElementSibling) entry.after(fileList(group));
  markEntry("a", entry);
  markEntry(".file", item?.entry);
}

// A name that is too long for a row breaks between its parts.
for (const label of document.querySelectorAll("#contents .label")) {
  const cut = (word) => (word.length > LONGEST_WORD ? word.split(/(?<=[/_])|(?<=[a-z])(?=[A-Z.])/) : [word]);
  label.replaceChildren(...label.textContent.split(/(?<= )/).flatMap(cut).flatMap((part) => [part, element("wbr")]));
}
