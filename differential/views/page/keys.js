// The actions, by the names that config/keys.py gives them, and the keys and buttons that lead to them.

// The browser has its own use for these, which people count on.
const BROWSERS_KEYS = ["tab", "shift+tab", "ctrl+c", "ctrl+f", "ctrl+t", "ctrl+z"];
const KEY_NAMES = { " ": "space", ArrowUp: "up", ArrowDown: "down", ArrowLeft: "left", ArrowRight: "right" };
const SEARCH_ACTIONS = ["search", "next_match", "previous_match", "close"];
let tabbed = false; // Whether the Tab key put the focus where it is.
let underWay = null;

const keysOf = (name) => data.keys[name].keys.filter((key) => !BROWSERS_KEYS.includes(key));
const keyOf = (name) => keysOf(name)[0] ?? "";

// An action may wait for the server. Keys that are pressed meanwhile take effect after it.
function inOrder(act) {
  const own = (underWay = (underWay ? underWay.then(() => attempt(act)) : attempt(act)).catch(reportError));
  own.then(() => underWay === own && (underWay = null));
}

function stepThroughItems(direction, startsOver) {
  closeDock();
  const isFirst = (item) => !item.card?.isClosed || item.card.blocks[0] === item;
  const order = itemsInOrder().filter((item) =>
    item.parent?.card.isClosed ? item.isOpen : isFirst(item) || item === cursor.item,
  );
  const starts = (item, at) => startsOver(item, order[at - 1]);
  const from = current();
  // What is current only because it is the first on the screen, and starts lower down, is still ahead.
  const isAhead = (item) => boxOf(item.element).top > readingEdge() + LEAST_SHOWING;
  const isBetween = !from || (!cursor.node && isAhead(from));
  const here = isBetween ? order.findIndex(isAhead) : order.indexOf(from);
  const at = here < 0 ? order.length : here;
  const isWanted = (item, each) => starts(item, each) && (direction > 0 ? each >= at + !isBetween : each < at);
  const found = direction > 0 ? order.find(isWanted) : order.findLast(isWanted);
  return found ? goTo(found) : follow(direction > 0 ? "#end" : "#overview");
}

function startsGroup(item, above) {
  if (!document.body.matches(".by-file")) return groupOf(item) !== groupOf(above);
  return !item.fold && !item.parent && data.hunks[item.hunks[0]].file !== data.hunks[above?.hunks[0]]?.file;
}

function scrollScreens(screens) {
  if (isInDock(cursor.node)) byId("peek").scrollBy(0, screens * byId("peek").offsetHeight * 0.8);
  else scrollBy(0, screens * (bottomEdge() - readingEdge() - ROW_HEIGHT));
}

// With the cursor in the dock, the block behind it may not be the one that the reader means.
function mark() {
  if (isInDock(cursor.node)) return closeDock();
  return current() ? markAndGoOn(inReach(cursor.item)) : goToUnread();
}

function openOrFollow() {
  if (search.origin) return stepThroughMatches(1);
  const node = currentNode();
  const control = node?.matches("summary") ? node : node?.matches("tr") && node.querySelector("a");
  if (control) return control.click();
  if (isInDock(node))
    return (node.closest(".excerpt")?.querySelector("button.place") ?? byId("peek").querySelector(".go"))?.click();
  if (noteOf.get(node)?.thread) return actions.reply?.();
  if (!cursor.item) return goToUnread();
  return toggleOpen(...(cursor.item.card?.isClosed ? cursor.item.card.blocks : [cursor.item]));
}

function changeContext(isWider) {
  const item = current();
  if (!item || isInDock(item.element)) return say("Put the cursor in a block of the diff to change its context.");
  if (item instanceof Fold || !item.isOpen) return item.isOpen === isWider || toggleOpen(item);
  if (!item.above)
    return say(item.canWiden ? "This page has no more lines round this block." : "All its lines are shown.");
  return isWider ? item.widen() : item.narrow();
}

// Of the cursor or the selection. On a heading it is the file, and outside the diff the whole change.
function placeAtCursor() {
  const node = currentNode();
  const block = cursor.item instanceof Block && cursor.item;
  const note = noteOf.get(node);
  if (note) return note.thread ?? note.annotation;
  if (!block) return {};
  const lines = selectedRows().map((row) => lineIn(row, cursor.side));
  for (const side of cursor.side === "base" && node.closest(".split") ? ["base", "head"] : ["head", "base"]) {
    const own = lines.filter((line) => numberOn(line, side));
    if (own.length)
      return { path: block.pathOf(own[0]), line: numberOn(own[0], side), end: numberOn(own.at(-1), side), side };
  }
  // For a line that a hunk is read against, the nearest line of the file itself stands in.
  const line = lines.length
    ? block.shownRows.slice(block.shownRows.indexOf(lines[0])).find((row) => row.new)?.new
    : undefined;
  return { path: block.file.path, line, end: line, side: "head" };
}

function nameOfPlace({ path, line, end }) {
  const name = data.files.find((file) => file.path === path)?.name ?? path;
  return line ? `${name}:${line}${end > line ? `-${end}` : ""}` : name;
}

async function copy(text, what) {
  if (!text) return say("There is nothing here to copy.");
  await navigator.clipboard
    .writeText(text)
    .catch(() => Promise.reject(new Refusal("The browser did not allow copying.")));
  setCursor(cursor.item, cursor.node);
  say(`Copied ${what}.`);
}

function copyPlace() {
  const place = placeAtCursor();
  return copy(place.path && nameOfPlace(place), place.path && nameOfPlace(place));
}

function copyAtCursor() {
  const { comment, annotation } = noteOf.get(currentNode()) ?? {};
  if (comment || annotation) return copy(comment?.body ?? annotation.text, comment?.id ?? "the annotation");
  const all = selectedRows().map((row) => lineIn(row, cursor.side));
  const { side } = placeAtCursor();
  const lines = all.some((line) => numberOn(line, side)) ? all.filter((line) => numberOn(line, side)) : all;
  return lines.length ? copy(lines.map(textOf).join("\n"), counted(lines.length, "line")) : copyPlace();
}

function toSide(side) {
  if (dock.shown?.step) return dock.shown.step(side === "head" ? 1 : -1);
  cursor.side = side;
  setCursor(cursor.item, cursor.node, cursor.anchor);
}

function close() {
  if (cursor.anchor) return setCursor(cursor.item, cursor.node);
  document.body.classList.remove("drawer");
  return dock.shown ? closeDock() : endSearch();
}

const actions = {
  mark,
  mark_group: () => (
    closeDock(),
    current()
      ? markAndGoOn(groupOf(cursor.item).entries, groupOf(cursor.item).id)
      : say("Put the cursor in a group to mark it.")
  ),
  undo,
  open: openOrFollow,
  more_context: () => changeContext(true),
  less_context: () => changeContext(false),
  other_end: inTurn("other_end", peekAtOtherEnd),
  down: () => moveByRow(1),
  up: () => moveByRow(-1),
  half_down: () => scrollScreens(0.5),
  half_up: () => scrollScreens(-0.5),
  page_down: () => scrollScreens(1),
  page_up: () => scrollScreens(-1),
  top: () => follow("#overview"),
  bottom: () => follow("#end"),
  next_block: () => (isInDock(cursor.node) && dock.shown.places ? stepInDock(1) : stepThroughItems(1, () => true)),
  previous_block: () =>
    isInDock(cursor.node) && dock.shown.places ? stepInDock(-1) : stepThroughItems(-1, () => true),
  next_group: () => stepThroughItems(1, startsGroup),
  previous_group: () => stepThroughItems(-1, startsGroup),
  next_unread: () => (closeDock(), current(), leaveTrail(), goToUnread()),
  back: () =>
    dock.shown ? backInDock() : history.state?.jumped ? history.back() : say("There is no jump to go back from."),
  left: () => toSide("base"),
  right: () => toSide("head"),
  search: () => byId("search").select(),
  next_match: () => stepThroughMatches(1),
  previous_match: () => stepThroughMatches(-1),
  sidebar: () => (
    (tabbed = true),
    byId("sidebar").querySelector("a[aria-current], nav:not([hidden]) :is(a, button)")?.focus()
  ),
  overview: () => jump("#overview"),
  notices: inTurn("notices", listNotices),
  comments: inTurn("comments", listComments),
  annotations: inTurn("annotations", listAnnotations),
  next_annotation: () => stepThroughAnnotations(1),
  previous_annotation: () => stepThroughAnnotations(-1),
  select: () =>
    currentNode()?.matches(".line")
      ? setCursor(cursor.item, cursor.node, cursor.anchor ? null : cursor.node)
      : say("Put the cursor on a line of code to start a selection."),
  copy: copyAtCursor,
  copy_place: copyPlace,
  split: () => choose("view", splitView ? "unified" : "split"),
  file_order: () => choose("order", document.body.matches(".by-file") ? "plan" : "files"),
  sidebar_files: () => choose("contents", byId("files").hidden ? "files" : "tree"),
  hide_sidebar: () =>
    narrow.matches
      ? document.body.classList.toggle("drawer")
      : choose("sidebar", document.body.matches(".no-sidebar") ? "on" : "off"),
  theme: () => choose("theme", byId("theme").ariaPressed === "true" ? "light" : "dark"),
  help: () => (byId("keys").showModal(), byId("keys-title").focus()),
  close,
  quit: closeDock,
};

// As config/keys.py spells it.
function nameOfKey({ key, altKey, ctrlKey, shiftKey }) {
  const isNamed = key.length > 1 || key === " ";
  if (!isNamed && altKey && !/[a-z]/i.test(key)) return key; // Some keyboards need AltGr or Option for a bracket.
  const name = isNamed ? (KEY_NAMES[key] ?? key.toLowerCase()) : key;
  return [altKey && "alt", ctrlKey && "ctrl", isNamed && shiftKey && "shift", name].filter(Boolean).join("+");
}

function actionFor(key, scopes) {
  return scopes.flatMap((scope) =>
    Object.keys(data.keys).filter((name) => data.keys[name].scope === scope && keysOf(name).includes(key)),
  )[0];
}

function run(name) {
  if (!SEARCH_ACTIONS.includes(name) && name !== "open") stayAtMatch();
  return actions[name] ? actions[name]() : data.served || say("That needs a server: differential review --web");
}

function press(event) {
  const key = nameOfKey(event);
  if (key.endsWith("tab")) tabbed = true;
  if (
    event.defaultPrevented || // It has answered a dialog, which is closed by now.
    event.target.matches(TEXT_FIELDS) ||
    document.querySelector("dialog[open]") ||
    event.metaKey ||
    !byId("use-keys").checked
  )
    return;
  if (tabbed && ["space", "enter"].includes(key)) return; // It presses the control, as it must for those who have no mouse.
  if (key === "escape" && byId("menu").matches(":popover-open")) return;
  const name = actionFor(key, search.query ? ["matches", ""] : [""]);
  if (!name || (!actions[name] && event.key.length + event.ctrlKey > 1)) return; // So F5 still reloads a page that has no server.
  tabbed = false;
  event.preventDefault();
  inOrder(() => {
    const editor = document.activeElement;
    // It was typed ahead, for an editor that an earlier key has opened since.
    if (editor.matches(TEXT_FIELDS))
      return event.key.length === 1 && document.execCommand("insertText", false, event.key);
    return run(name);
  });
}

function startKeys() {
  addEventListener("keydown", press);
  addEventListener("pointerdown", () => (tabbed = false));
  for (const control of document.querySelectorAll("[data-action]")) {
    const { action } = control.dataset;
    control.onclick = () => {
      if (control.closest(":popover-open")) byId("menu").hidePopover();
      inOrder(() => run(action));
    };
    control.title = `${data.keys[action].does}${keyOf(action) && ` (${keyOf(action)})`}`;
  }
  for (const row of byId("keys").querySelectorAll("[data-key]")) {
    const name = row.dataset.key;
    if (
      !(actions[name] || (data.served && data.keys[name].scope === "draft" && name !== "write_in_editor")) ||
      !keyOf(name)
    )
      row.remove();
    row.firstElementChild.append(...keysOf(name).map((key) => element("kbd", "", key)));
  }
  for (const topic of byId("keys").querySelectorAll("section:not(:has([data-key]))")) topic.remove();
  byId("use-keys").checked = stored.get("keys") !== "off";
  byId("use-keys").onchange = ({ target }) => stored.set("keys", target.checked ? "on" : "off");
  for (const closer of document.querySelectorAll("dialog .dismiss"))
    closer.onclick = () => closer.closest("dialog").close();
}
