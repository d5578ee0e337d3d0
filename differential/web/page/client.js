// The page's side of its server: calls, marks, looking up names, and what happens while the review is open.

const PAUSE_SECONDS = 2; // Between questions to a server that has gone, and from a hidden page.
const BLOCKS_AT_ONCE = 40; // With colour. A larger batch would keep the first of them waiting.

let isGone = false;
let writes = Promise.resolve();
const unsavedMarks = [];

function showGone(now) {
  if (now === isGone) return;
  isGone = now;
  const words =
    `${document.body.matches(".ended") ? "The review has ended" : "The review's server has stopped"}. ` +
    "Your marks and comments are saved, and this browser keeps what you type. " +
    "To go on, run `differential review --web` again.";
  byId("gone").replaceChildren(...(isGone ? withCode(words) : []));
}

// The address is relative, so it has the token.
async function call(name, facts = {}) {
  const body = JSON.stringify({ version: data.version, revision: state.revision, ...facts });
  let answer;
  try {
    const response = await fetch(name, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (response.status !== 403) answer = await response.json();
  } catch {
    // Nothing answered.
  }
  if (!answer) {
    showGone(true);
    throw new Refusal("That needs the server, which has stopped.");
  }
  showGone(false);
  if (answer.state) takeState(answer.state);
  if (answer.isReplaced) showReplaced(answer.error);
  if (answer.error) throw new Refusal(answer.error);
  return answer;
}

// Changes reach the store in the order in which they were made.
function write(name, facts) {
  const done = writes.then(() => call(name, facts.call ? facts() : facts));
  writes = done.catch(() => {});
  return done;
}

function showMarks() {
  const seen = new Set(state.seen);
  for (const mark of unsavedMarks) for (const hunk of mark.hunks) seen[mark.seen ? "add" : "delete"](hunk);
  takeSeen(seen);
}

// An answer to a call and the news of the same change may come in either order.
function takeState(now) {
  if (now.revision <= state.revision) return;
  const before = state;
  const notesOf = (each) => JSON.stringify([each.threads, each.annotations]);
  const change = () => {
    state = now;
    showRemarks();
    if (notesOf(before) !== notesOf(now)) showAllNotes();
    showMarks();
    showLiveState();
  };
  // A key's own move goes on. Otherwise the diff holds still, whatever arrives above it.
  if (holding) change();
  else holdingStill(change);
  if (dock.shown?.name === "annotations" && before.annotations.length !== now.annotations.length)
    attempt(relistAnnotations);
  const known = new Set(before.threads.flatMap((thread) => thread.comments.map((comment) => comment.id)));
  const arrived = now.threads.flatMap((thread) =>
    thread.comments.filter((each) => !known.has(each.id) && !each.isOwn).map((each) => [thread, each]),
  );
  if (!arrived.length) return;
  const [thread, { who }] = arrived.at(-1);
  say(`${who} wrote on ${thread.title}.`, "news", ["Show", () => (closeDock(), leaveTrail(), goToNote(thread))]);
  byId("to-comments").classList.add("news");
}

function holdingStill(change) {
  const block = itemAtTop();
  const still = [document.activeElement.closest(".editor"), cursor.node, block?.element].find(
    (node) => node && !isInDock(node) && (node === block?.element || isInView(node)),
  );
  const top = still && boxOf(still).top;
  change();
  if (still?.offsetHeight) scrollBy(0, boxOf(still).top - top);
}

function showLiveState() {
  byId("take-in").hidden = !state.stale;
  byId("take-in").title = `${state.stale} ${keyOf("reload")} takes it in.`;
  byId("end-stale").textContent = state.stale;
  byId("unsent").textContent = state.unsent || "";
  byId("approve").ariaPressed = state.approved;
  byId("approve").textContent = state.approved ? "Approved" : "Approve";
  byId("uncollected").hidden = !state.uncollected;
  document.title = document.title.replace(/^(● )?/, state.stale ? "● " : "");
}

// The server answers once there is news. A hidden page does not wait for that, since a browser allows few connections.
async function listen() {
  for (;;) {
    const wasGone = isGone;
    let hasFailed = false;
    try {
      await call("news", { waits: !(document.hidden || isGone) });
      if (wasGone) for (const draft of drafts.values()) keep(draft);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      hasFailed = true;
    }
    if (document.hidden || hasFailed) await new Promise((go) => setTimeout(go, PAUSE_SECONDS * 1000));
  }
}

// Another window has taken a change in, so this one's hunks are no longer the server's.
function showReplaced(words) {
  state = { ...state, stale: words };
  showProgress();
  showLiveState();
}

async function takeIn() {
  say("Planning again…", "news");
  byId("take-in").disabled = true;
  try {
    await write("take_in", {});
  } finally {
    byId("take-in").disabled = false;
  }
  location.reload();
}

let batch = null; // The blocks that the next call asks for.

async function fetchRows(blocks, colour) {
  const { rows } = await call("rows", { blocks: blocks.map((block) => block.number), colour });
  for (const [at, block] of blocks.entries())
    if (colour || !block.rows) Object.assign(block, { rows: rows[at], isPlain: !colour });
}

// Blocks that come near the screen together are asked for together.
function loadColoured(block) {
  if (!batch || batch.blocks.length >= BLOCKS_AT_ONCE) {
    const own = (batch = { blocks: [] });
    own.done = Promise.resolve().then(() => ((batch = null), fetchRows(own.blocks, true)));
  }
  batch.blocks.push(block);
  return batch.done.finally(() => (block.loading = null));
}

Object.assign(host, {
  loadRows: (blocks, colour) =>
    colour
      ? Promise.all(blocks.map((block) => (block.loading ??= loadColoured(block))))
      : blocks.length && fetchRows(blocks, false),
  widerRows: async (block, first, last) => (await call("wider_rows", { block: block.number, first, last })).rows,
  declarationAround: async (block) => (await call("declaration", { block: block.number })).lines,
  rowsAround: async ({ path, line, side }) => (await call("lines_at", { place: { path, line, side } })).rows,
  placesOf: async ({ number }) => (await call("linked", { number })).places,
  showMentions,
  // If it is not saved, it is taken back.
  async saveSeen(hunks, seen) {
    const mark = { hunks, seen };
    unsavedMarks.push(mark);
    showMarks();
    try {
      return (await write("mark", mark)).changed;
    } finally {
      unsavedMarks.splice(unsavedMarks.indexOf(mark), 1);
      showMarks();
    }
  },
});

// Names

const RELATIONS = { definition: "Definition", callers: "Callers", tests: "Tests" };

async function lookUp(relation, word = "") {
  const { path, line, side } = placeAtCursor();
  const block = cursor.item?.number;
  if (!line && block === undefined) return say("Put the cursor on a line of code to look up a name on it.");
  say("Looking…");
  const { names } = await call("names", { place: { path, line, side }, block: word ? null : block, relation, word });
  if (names.length) return showRelated(names, 0, relation);
  say(
    word ? `No other place in the repository declares ${word}.` : "The repository declares no other name on this line.",
  );
}

async function showRelated(names, at, relation, isInstead = false) {
  say("Looking…");
  const { summary, places } = await call("related", { name: names[at].number, relation });
  say("");
  const tab = (words, isShown, ...shown) =>
    Object.assign(
      button("tab", () => showRelated(names, ...shown, true), words),
      { ariaPressed: isShown },
    );
  const tabs = [
    element(
      "span",
      "tabs",
      ...Object.entries(RELATIONS).map(([each, words]) => tab(words, each === relation, at, each)),
    ),
    names.length > 1 &&
      element("span", "tabs names", ...names.map((name, each) => tab(name.title, each === at, each, relation))),
  ];
  const step = (direction) => showRelated(names, (at + direction + names.length) % names.length, relation, true);
  const empty = "None was found.";
  await showPlaces(summary, places, { name: relation, tabs: tabs.filter(Boolean), step, empty, isInstead });
}

// It resolves no name, so it also finds what the other look-ups can only count.
async function showMentions(text) {
  const input = Object.assign(element("input"), {
    type: "search",
    value: text,
    placeholder: "A word or a phrase",
    ariaLabel: "Search the repository",
  });
  const line = lineIn(currentNode(), cursor.side);
  const words = [...new Set(line && textOf(line).match(/[\p{L}_][\p{L}\p{N}_]+/gu))];
  input.onkeydown = (event) => {
    const { key } = event;
    if (key === "Tab" && !text && words.length) {
      event.preventDefault();
      input.value = words[(words.indexOf(input.value) + 1) % words.length];
    }
    if (key === "Escape") closeDock();
    if (key === "Enter" && input.value.trim()) inOrder(() => (input.blur(), showMentions(input.value.trim())));
  };
  const { summary, places } = text
    ? await call("mentions", { text })
    : { summary: "Search the repository", places: [] };
  await showPlaces(summary, places, {
    name: "mentions",
    isInstead: dock.shown?.name === "mentions" && !dock.shown.places.length,
    tabs: [input],
    empty: text ? "None was found." : "Type what to look for, and press Enter.",
  });
  if (!places.length) input.select();
}

// A double click selects a word as it always does, and offers the look-ups beside it.
function offerLookUps({ target }) {
  const word = String(getSelection()).trim();
  if (!target.closest(".block > table > tbody > .line > .code") || !/^[\p{L}_$#][\p{L}\p{N}_$]*[?!]?$/u.test(word))
    return;
  const menu = byId("look-ups");
  const offer = (words, act) => button("", () => (menu.hidePopover(), getSelection().empty(), inOrder(act)), words);
  const related = Object.entries(RELATIONS).map(([relation, words]) => offer(words, () => lookUp(relation, word)));
  menu.replaceChildren(
    ...related,
    offer("Mentions", () => showMentions(word)),
  );
  menu.showPopover();
  const { left, top } = boxOf(getSelection().getRangeAt(0));
  Object.assign(menu.style, {
    left: `${Math.min(left, innerWidth - menu.offsetWidth - 8)}px`,
    top: `${top - menu.offsetHeight - 4}px`,
  });
  addEventListener("scroll", () => menu.hidePopover(), { once: true, capture: true });
}

for (const relation in RELATIONS) actions[relation] = () => lookUp(relation);
Object.assign(actions, { reload: takeIn, mentions: () => showMentions(String(getSelection()).trim().split("\n")[0]) });

addEventListener("DOMContentLoaded", () => {
  addEventListener("dblclick", offerLookUps);
  showLiveState();
  if (data.greeting) say(data.greeting, "news");
  listen();
});
