// The dock, below the diff: a look at other places while the reader's own stays in view.

// `shown` is what it shows, `trail` what it showed before, and `from` the cursor that it took over.
const dock = { shown: null, trail: [], block: null, from: null };

// With `isInstead`, Back does not lead to what it replaces.
function openDock(shown, isInstead = false) {
  if (!dock.shown) dock.from = { ...cursor };
  else if (!isInstead) dock.trail.push(dock.shown);
  dock.shown = shown;
  byId("dock").hidden = false;
  byId("dock-title").textContent = shown.title;
  byId("dock-tabs").replaceChildren(...(shown.tabs ?? []));
  byId("dock-back").hidden = !dock.trail.length;
  byId("places").replaceChildren();
  byId("places").hidden = !(shown.places?.length > 1);
  const { node } = dock.from;
  node?.classList.add("origin");
  if (node?.isConnected && boxOf(node).bottom > bottomEdge() - ROW_HEIGHT)
    scrollBy(0, boxOf(node).bottom - bottomEdge() + 3 * ROW_HEIGHT);
  return shown.fill();
}

function closeDock() {
  if (!dock.shown) return;
  const { item, node } = dock.from;
  node?.classList.remove("origin");
  byId("dock").hidden = true;
  byId("peek").replaceChildren();
  Object.assign(dock, { shown: null, trail: [], block: null });
  if (host.drafts().length) showAllNotes();
  if (isInDock(cursor.node) || !cursor.node?.isConnected) focusCursor(item, node);
}

function backInDock() {
  return dock.trail.length ? openDock(dock.trail.pop(), true) : closeDock();
}

// A place has a `title`, a `path` and a `line`, and perhaps a `side`, a `note`, a `url`, a `hunk` or its own `rows`.
function showPlaces(title, places, more = {}) {
  const shown = { title, places, at: 0, ...more };
  shown.fill = () => {
    if (!places.length) {
      setCursor(null, null);
      return byId("peek").replaceChildren(element("p", "note", shown.empty));
    }
    for (const [at, place] of places.entries()) {
      const words = [
        place.note && element("bdi", "name", ...withCode(place.note)),
        element("bdi", "place", ...breakable(place.title)),
      ];
      byId("places").append(
        element(
          "li",
          "",
          button("", () => peekAtPlace(at), ...words),
        ),
      );
    }
    return peekAtPlace(shown.at);
  };
  return openDock(shown, more.isInstead);
}

const stepInDock = (direction) =>
  peekAtPlace((dock.shown.at + direction + dock.shown.places.length) % dock.shown.places.length);

async function peekAtPlace(at) {
  const { shown } = dock;
  const place = shown.places[(shown.at = at)];
  byId("places").querySelector("[aria-current]")?.removeAttribute("aria-current");
  const entry = byId("places").children[at].firstChild;
  entry.ariaCurrent = "true";
  entry.scrollIntoView({ block: "nearest" });

  const home = place.hunk ? homes.get(place.hunk) : homeOf(place);
  const isFromDiff = home instanceof Block && (place.hunk || !data.served || !place.line);
  if (isFromDiff && (!home.rows || home.isPlain)) await host.loadRows([home], true);
  const rows = isFromDiff ? home.shownRows : await host.rowsAround(place);
  if (dock.shown !== shown || shown.at !== at) return;

  const goes =
    home &&
    button("quiet go", () => (place.hunk ? jump(`#${place.hunk}`) : jumpToPlace(place)), "Go to it in the diff");
  const tools = element("span", "tools", goes, place.url && link(place.url, "quiet", "On the forge"));
  const title = element(
    "p",
    "title",
    element("bdi", "place", place.title),
    place.note && element("bdi", "about", ...withCode(place.note)),
    tools,
  );
  const file = isFromDiff ? home.file : { path: place.path, name: place.title };
  const block = (dock.block = new Block({ file, from: isFromDiff ? home.from : undefined, rows: rows ?? [] }));
  block.element.style.setProperty("--digits", String(Math.max(100, place.line ?? 0, rows?.at(-1)?.new ?? 0)).length);
  byId("peek").replaceChildren(
    title,
    rows?.length ? block.element : element("p", "note", "Its lines are not on this page."),
  );
  await block.draw();
  if (host.drafts().length) showAllNotes();
  const row =
    block.cells.get(rows?.find((line) => place.hunk && line.opens === place.hunk))?.parentElement ?? block.rowOf(place);
  row?.classList.add("target");
  point(block, block.notes.get(place.key)?.node.querySelector(".stop") ?? row ?? title, row ?? title);
}

// The other ends of some hunks, each with its title: of a move, the exemplars of a repeat, or else the repeats.
function endsOf(hunks) {
  const hunk = hunks.map((id) => data.hunks[id]).find((each) => each.ends);
  return hunk ? hunk.ends.to.map((end) => [hunk.ends.title, end]) : [];
}

// An end is a hunk's id or a place.
function peekAtHunks(ends) {
  const places = ends.map(([, end]) => {
    if (!data.hunks[end]) return end;
    const { file, head, base } = data.hunks[end];
    const [side, span] = head[1] > head[0] ? ["head", head] : ["base", base];
    return {
      hunk: end,
      path: data.files[file].path,
      line: span[0] + 1,
      side,
      title: `${data.files[file].name}:${span[0] + 1}`,
    };
  });
  return showPlaces(ends[0][0], places, { name: "other_end" });
}

// The key that opened the dock goes on to its next place, or closes it.
function inTurn(name, open) {
  return () => {
    if (dock.shown?.name !== name) return open();
    return dock.shown.places?.length > 1 ? stepInDock(1) : closeDock();
  };
}

function peekAtOtherEnd() {
  const item = current();
  const line = lineIn(currentNode(), cursor.side);
  const rows = item?.shownRows ?? [];
  const own = line && line.sign !== " " && rows.slice(0, rows.indexOf(line) + 1).findLast((row) => row.opens)?.opens;
  const ends = endsOf([...(own ? [own] : []), ...(item?.hunks ?? [])]);
  return ends.length ? peekAtHunks(ends) : say("Nothing here is moved, repeated or copied.");
}

function listComments() {
  const fill = () => {
    const empty = element("p", "note no-comments", "No comments yet.");
    dock.block = null;
    byId("to-comments").classList.remove("news");
    byId("peek").replaceChildren(commentList.apart, empty);
    byId("peek").scrollTo(0, 0);
    showAllNotes();
    focusCursor(null, stopsIn(commentList)[0]);
  };
  return openDock({ name: "comments", title: "Comments", tabs: host.controlsOf({ change: true }), fill });
}

function listAnnotations(more = {}) {
  const places = state.annotations.map((each) => ({ ...each, line: each.end, note: `${each.source}: ${each.text}` }));
  return showPlaces("Annotations", places, { name: "annotations", empty: "There are no annotations.", ...more });
}

// One has been dismissed or restored. The one that takes its place is shown.
function relistAnnotations() {
  const at = Math.max(Math.min(dock.shown.at, state.annotations.length - 1), 0);
  return listAnnotations({ at, isInstead: true });
}

function listNotices() {
  return showPlaces("Notices", data.places, { name: "notices", empty: "The plan has no notices." });
}
