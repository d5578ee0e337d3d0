// Search in the data, so that it finds what is folded or not drawn yet.

const SEARCH_DELAY = 150; // Milliseconds after a key, so that the page does not jump at each letter.
const MOST_MATCHES = 10000; // Nobody steps through more, and one letter may have a million.
const MOST_NAMED = 3; // Of the files that were not searched.
const OVERVIEW_TEXTS = "#overview :is(.claim, .subject, .prose, .notices li > *, .packages li, .checks li)";

// `origin` is where the reader was, until they do something else at a match.
const search = { query: "", matches: [], at: -1, origin: null };

const namesOf = (file) => `${file.name} ${file.about}`; // The second has the old name.

// A query with no capital ignores case.
function patternOf(query) {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), query === query.toLowerCase() ? "gi" : "g");
}

// In the order of the page. Each match has a function that gives its element, once its block is drawn.
function* matchesOf(pattern) {
  const has = (text) => text.search(pattern) >= 0;
  const headings = new Set();
  const notes = Map.groupBy([...state.annotations, ...state.threads], (note) => homes.get(note.home));
  let above = null;
  for (const item of itemsInOrder(true)) {
    const group = groupOf(item);
    if (!headings.has(group) && !document.body.matches(".by-file")) {
      headings.add(group);
      for (const node of group.section.querySelectorAll(":scope > header bdi"))
        if (has(node.textContent)) yield { near: item, find: () => node };
    }
    if (item instanceof Fold) {
      const isUnsearched = item.unsearched.some((file) => has(namesOf(data.files[file])));
      if (isUnsearched || has(item.text)) yield { near: item, find: () => item.head };
    } else {
      const isNamed = item.file !== above?.file && has(namesOf(item.file));
      if (isNamed && !(item.card?.listed ?? item.listed)) yield { item, find: () => item.card.header };
      if ((isNamed && (item.card?.listed ?? item.listed)) || has(item.scope)) yield { item, find: () => item.head };
      above = item;
      for (const [at, line] of (item.shownRows ?? []).entries()) {
        if (!line.code || line.aside || !has(textOf(line))) continue;
        for (const found of textOf(line).matchAll(pattern))
          yield { item, found, find: () => item.cells.get(item.shownRows[at]) };
      }
    }
    for (const note of notes.get(item) ?? []) {
      const texts = note.comments?.map((comment) => comment.body) ?? [note.text];
      const find = () =>
        [...item.notes.get(note.key).node.querySelectorAll(".said, .annotation")][texts.findIndex(has)];
      if (texts.some(has)) yield { item, find };
    }
  }
  for (const node of document.querySelectorAll(OVERVIEW_TEXTS)) if (has(node.textContent)) yield { find: () => node };
}

function unsearched() {
  const folds = [...items.values()].filter((item) => item instanceof Fold && !item.blocks[0]?.rows);
  const names = [...new Set(folds.flatMap((fold) => fold.unsearched))].map((file) => data.files[file].name);
  const more = names.length > MOST_NAMED ? ` and ${counted(names.length - MOST_NAMED, "more file")}` : "";
  return names.length
    ? `Not searched, as too long: the folded lines of ${names.slice(0, MOST_NAMED).join(", ")}${more}`
    : "";
}

// It starts from the block that the reader was in.
async function searchFor(query) {
  if (!query) return endSearch();
  closeDock();
  search.origin ??= placeNow();
  Object.assign(search, { query, matches: [] });
  byId("found").textContent = "Searching…";
  await host.loadRows(
    itemsInOrder(true).filter((item) => item instanceof Block && !item.rows && !item.fold?.unsearched.length),
    false,
  );
  if (search.query !== query) return;
  const matches = [];
  for (const match of matchesOf(patternOf(query))) if (matches.push(match) === MOST_MATCHES) break;
  const order = itemsInOrder(true);
  const onward = new Set(order.slice(Math.max(order.indexOf(items.get(search.origin?.key)), 0)));
  Object.assign(search, {
    matches,
    at: Math.max(
      matches.findIndex((match) => onward.has(match.item ?? match.near)),
      0,
    ),
  });
  byId("previous-match").hidden = byId("next-match").hidden = matches.length < 2;
  byId("unsearched").textContent = unsearched();
  return stepThroughMatches(0);
}

function endSearch() {
  const { origin } = search;
  Object.assign(search, { query: "", matches: [], origin: null });
  byId("search").value = byId("found").textContent = byId("unsearched").textContent = "";
  byId("previous-match").hidden = byId("next-match").hidden = true;
  CSS.highlights?.clear();
  if (!origin) return;
  setCursor(null, null);
  return returnTo(origin);
}

// The reader stays at the match, and Back leads to where the search began.
function stayAtMatch() {
  if (search.origin && search.matches.length) leaveTrail(undefined, search.origin);
  search.origin = null;
}

async function stepThroughMatches(step) {
  const { matches, query } = search;
  CSS.highlights?.clear();
  if (!matches.length) return (byId("found").textContent = query ? "No match" : "");
  search.at = (search.at + step + matches.length) % matches.length;
  byId("found").textContent = `${search.at + 1} of ${matches.length}${matches.length === MOST_MATCHES ? "+" : ""}`;
  const { item, near, found, find } = matches[search.at];
  await item?.reveal();
  if (near?.parent) await near.parent.reveal();
  const target = find();
  if (!target || (found && target.textContent !== found.input)) return searchFor(query); // The context has changed since.
  const range = rangeOf(target, found ?? patternOf(query).exec(target.textContent));
  if (range) CSS.highlights?.set("match", new Highlight(range));
  // A sticky heading says nothing of where its block is.
  if (target.matches(".card > header, .scope")) await goTo(item);
  else point(item ?? near ?? null, target.closest(".stop") ?? target, range ?? target);
}

function rangeOf(target, found) {
  if (!found) return null;
  const range = new Range();
  const nodes = document.createTreeWalker(target, NodeFilter.SHOW_TEXT);
  const stop = found.index + found[0].length;
  for (let at = 0; at < stop && nodes.nextNode(); at += nodes.currentNode.length) {
    if (at <= found.index) range.setStart(nodes.currentNode, Math.min(found.index - at, nodes.currentNode.length));
    range.setEnd(nodes.currentNode, Math.min(stop - at, nodes.currentNode.length));
  }
  return range;
}

function startSearch() {
  const input = byId("search");
  let timer;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => attempt(() => searchFor(input.value)), SEARCH_DELAY);
  });
  input.addEventListener("keydown", ({ key, shiftKey, isComposing }) => {
    if (isComposing || !["Enter", "Escape"].includes(key)) return;
    clearTimeout(timer);
    if (key === "Escape" || byId("use-keys").checked) input.blur(); // From here on, letters are keys again.
    if (key === "Escape") inOrder(endSearch);
    else if (input.value !== search.query) inOrder(() => searchFor(input.value));
    else if (document.activeElement === input) inOrder(() => stepThroughMatches(shiftKey ? -1 : 1));
  });
  addEventListener("pointerdown", ({ target }) => target.closest("main") && stayAtMatch());
}
