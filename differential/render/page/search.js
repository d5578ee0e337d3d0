// Search in the data, so that it finds what is folded or not drawn yet.

const SEARCH_DELAY = 150; // Milliseconds after a key, so that the page does not jump at each letter.
let matches = [];
let matchAt = -1;
let searchedFor = "";

const textOf = (line) => (line.text ??= line.code.map((piece) => (typeof piece === "string" ? piece : piece[0])).join(""));

// A query with no capital ignores case.
function patternOf(query) {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), query === query.toLowerCase() ? "i" : "");
}

function* matchesOf(pattern) {
  for (const group of groups) {
    if (pattern.test(group.heading.querySelector(".label").textContent)) yield { group };
    for (const card of group.allCards) {
      if (card.blocks.some((block) => pattern.test(data.files[block.file].path))) yield { card };
      for (const block of card.shownBlocks) {
        for (const line of block.rows) if (line.code && !line.aside && pattern.test(textOf(line))) yield { card, block, line };
      }
    }
  }
}

function search() {
  searchedFor = byId("search").value;
  matches = searchedFor ? [...matchesOf(patternOf(searchedFor))] : [];
  matchAt = -1;
  byId("previous-match").hidden = byId("next-match").hidden = matches.length < 2;
  stepThroughMatches(1);
}

function stepThroughMatches(step) {
  CSS.highlights?.clear();
  if (!matches.length) {
    byId("found").textContent = searchedFor ? "No match" : "";
    return;
  }
  matchAt = (matchAt + step + matches.length) % matches.length;
  byId("found").textContent = `${matchAt + 1} of ${matches.length}`;
  const { group, card, block, line } = matches[matchAt];
  if (block && !card.shownBlocks.includes(block)) return search(); // The context has changed since.
  card?.reveal(block);
  const target = line ? codeCells.get(line) : (card ?? group).heading.querySelector(".path, .label");
  point(target, (card ?? group).heading);
  highlight(target, patternOf(searchedFor).exec(target.textContent));
}

function highlight(target, found) {
  const range = new Range();
  const nodes = document.createTreeWalker(target, NodeFilter.SHOW_TEXT);
  const stop = found.index + found[0].length;
  for (let at = 0; at < stop && nodes.nextNode(); at += nodes.currentNode.length) {
    if (at <= found.index) range.setStart(nodes.currentNode, Math.min(found.index - at, nodes.currentNode.length));
    range.setEnd(nodes.currentNode, Math.min(stop - at, nodes.currentNode.length));
  }
  CSS.highlights?.set("match", new Highlight(range));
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
      input.blur();
      current?.focus({ preventScroll: true });
    }
  });
  byId("next-match").onclick = () => stepThroughMatches(1);
  byId("previous-match").onclick = () => stepThroughMatches(-1);
}
