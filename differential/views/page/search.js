// Search in the data, so that it finds what is folded or not drawn yet.

const SEARCH_DELAY = 150; // Milliseconds after a key, so that the page does not jump at each letter.
const MOST_MATCHES = 10000; // Nobody steps through more, and one letter may have a million.
const MOST_NAMED = 3; // Of the files that were not searched.
const OVERVIEW_TEXTS = ".claim bdi, .notices li > :is(.place, span, code), .notices details .place, .packages li, .excerpts td:last-child";
let matches = [];
let matchAt = -1;
let searchedFor = "";

const namesOf = (file) => `${file.path} ${file.about}`; // The second has the old name.

// A query with no capital ignores case.
function patternOf(query) {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), query === query.toLowerCase() ? "gi" : "g");
}

// Each match has a function that shows it, and returns its element.
function* matchesOf(pattern) {
  const has = (text) => text.search(pattern) >= 0;
  function* among(nodes, item) {
    for (const node of nodes) if (has(node.textContent)) yield { item, show: () => node };
  }
  function* inCard(card) {
    const named = new Set();
    for (const block of card.shownBlocks) {
      const shown = (find) => () => (card.reveal(block), find());
      if (!named.has(block.file) && has(namesOf(data.files[block.file]))) {
        const box = () => (card.list ? card.boxes.get(block).querySelector(".scope td:last-child, .note") : card.element.firstChild);
        yield { item: card, block, show: shown(box) };
      } else if (block.from !== undefined && has(namesOf(data.files[block.from]))) {
        yield { item: card, block, show: shown(() => card.boxes.get(block).querySelector(".scope td:last-child")) };
      }
      named.add(block.file);
      for (const line of block.rows) {
        if (!line.code || line.aside || !has(textOf(line))) continue;
        for (const found of textOf(line).matchAll(pattern)) yield { item: card, block, found, show: shown(() => codeCells.get(line)) };
      }
      for (const fold of card.folds) if (block.hunks.includes(fold.beside)) yield* inFold(fold);
    }
  }
  function* inFold(fold) {
    for (const card of fold.cards) yield* inCard(card);
    if (fold.unsearched.some((file) => has(namesOf(data.files[file])))) yield { item: fold, show: () => (fold.reveal(), fold.heading) };
  }
  for (const group of groups) {
    yield* among(group.heading.querySelectorAll("bdi"), group);
    for (const item of group.items) yield* item instanceof Fold ? inFold(item) : inCard(item);
  }
  yield* among(byId("overview").querySelectorAll(OVERVIEW_TEXTS), null);
}

function unsearched() {
  const paths = [...new Set([...items.values()].flatMap((item) => item.unsearched ?? []))].map((file) => data.files[file].path);
  const more = paths.length > MOST_NAMED ? ` and ${counted(paths.length - MOST_NAMED, "more file")}` : "";
  return paths.length ? `Not searched, as too long for this page: the folded lines of ${paths.slice(0, MOST_NAMED).join(", ")}${more}` : "";
}

function search() {
  searchedFor = byId("search").value;
  matches = [];
  if (searchedFor) for (const match of matchesOf(patternOf(searchedFor))) if (matches.push(match) === MOST_MATCHES) break;
  matchAt = -1;
  byId("previous-match").hidden = byId("next-match").hidden = matches.length < 2;
  byId("unsearched").textContent = searchedFor && unsearched();
  stepThroughMatches(1);
}

function endSearch() {
  byId("search").value = "";
  search();
}

function stepThroughMatches(step) {
  CSS.highlights?.clear();
  if (!matches.length) {
    byId("found").textContent = searchedFor ? "No match" : "";
    return;
  }
  matchAt = (matchAt + step + matches.length) % matches.length;
  byId("found").textContent = `${matchAt + 1} of ${matches.length}${matches.length === MOST_MATCHES ? "+" : ""}`;
  const { item, block, found, show } = matches[matchAt];
  if (block && !item.shownBlocks.includes(block)) return search(); // The context has changed since.
  const target = show();
  const range = rangeOf(target, found ?? patternOf(searchedFor).exec(target.textContent));
  if (range) CSS.highlights?.set("match", new Highlight(range));
  if (target.matches(".card > header")) goTo(item, false); // It is sticky, so it says nothing of where its card is.
  else point(target, item, range ?? target);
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
    timer = setTimeout(search, SEARCH_DELAY);
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      clearTimeout(timer);
      if (input.value === searchedFor) stepThroughMatches(event.shiftKey ? -1 : 1);
      else search();
    } else if (event.key === "Escape") {
      endSearch();
      input.blur();
      current()?.heading.focus({ preventScroll: true });
    }
  });
  byId("next-match").onclick = () => stepThroughMatches(1);
  byId("previous-match").onclick = () => stepThroughMatches(-1);
}
