// Blocks, which are what one marks; cards, which hold the blocks of one file or of a list; and folds, of deferred hunks.

const ROW_HEIGHT = 20; // Pixels, as in diff.css: a block that is not drawn yet keeps about its room.
const CONTEXT = 3; // Lines, as the plan gives them.
const MORE_LINES = 20; // For one press of an arrow beside the lines.
const homes = new Map(); // By hunk id: its block, or its fold if its text is not on the page.
const items = new Map(); // Blocks and folds, by a key that outlasts a reload.
const itemOf = new WeakMap(); // By element.
let splitView = false;
let awaitedBlocks = 0; // Those whose rows are on their way.

const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && attempt(() => itemOf.get(entry.target).draw())),
  { rootMargin: "1500px" },
);
const onScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    itemAround(target)?.reachEnd();
    onScreen.unobserve(target);
  }
});

const itemAround = (node) => itemOf.get(node?.closest?.(".block, .fold")) ?? null;

function tickBox(label, words, marked) {
  const input = Object.assign(element("input"), { type: "checkbox", ariaLabel: label });
  input.onchange = () => attempt(() => tickByMouse(marked(), input.checked));
  return element("label", "tick", input, words);
}

class Block {
  // With no hunks, it is an excerpt that cannot be marked.
  constructor(facts, fold = null) {
    Object.assign(this, { hunks: [], scope: "" }, facts, {
      fold,
      folds: [],
      cells: new Map(),
      notes: new Map(),
      ranges: [],
    });
    this.element = element("div", "block");
    itemOf.set(this.element, this);
    this.isOpen = true;
    if (!this.hunks.length) return;
    for (const hunk of this.hunks) homes.set(hunk, this);
    this.file = data.files[facts.file] ?? facts.file;
    this.key = data.hunks[this.hunks[0]].key;
    items.set(this.key, this);
  }

  get shownRows() {
    return this.widened ?? this.rows;
  }

  // The first and last line of head that it draws.
  get range() {
    return this.ranges.at(-1) ?? this.lines;
  }

  // A closed card shows one heading for all its blocks.
  get stop() {
    return this.card?.isClosed ? this.card.header : this.head;
  }

  // Of the old end of a move, the lines are another file's.
  pathOf(line) {
    return ((line?.sign === "-" && data.files[this.from]) || this.file).path;
  }

  // Forgets the lines that were drawn. They are drawn again once they are near the screen.
  layOut() {
    this.table?.remove();
    this.table = null;
    this.cells.clear();
    this.setOpen(this.isOpen);
  }

  setOpen(open) {
    this.isOpen = open;
    this.element.classList.toggle("closed", !open);
    this.element.style.minHeight =
      open && !this.table ? `${((this.shownRows?.length ?? this.size) + 1.5) * ROW_HEIGHT}px` : "";
    if (this.toggle) this.toggle.ariaExpanded = open;
    nearScreen.unobserve(this.element);
    nearScreen.observe(this.element);
    if (this.head) showNotes(this);
  }

  async draw() {
    nearScreen.unobserve(this.element);
    this.card?.element.classList.add("drawn");
    if (!this.head) this.drawFrame();
    if (!this.isOpen || this.table) return;
    if (!this.rows || this.isPlain) {
      awaitedBlocks++;
      await host.loadRows([this], true).finally(() => awaitedBlocks--);
    }
    if (!this.table) this.drawLines();
  }

  drawFrame() {
    const { file, hunks } = this;
    const about = [this.listed && file.status === "renamed" && file.about, this.scope].filter(Boolean).join(" · ");
    const words = [this.listed && element("bdi", "path", file.name), element("bdi", "words", about)];
    this.toggle = button("heading", () => toggleOpen(this), ...words);
    this.toggle.ariaExpanded = this.isOpen;
    if (this.line) this.toggle.dataset.line = `line ${this.line}`;
    if (!this.toggle.textContent) this.toggle.ariaLabel = file.name;
    const canWiden = this.canWiden && (data.served || this.wide);
    this.above = canWiden && iconButton("above", "More lines above", () => this.extend(-MORE_LINES));
    this.below = canWiden && iconButton("below", "More lines below", () => this.extend(MORE_LINES));
    this.narrower = canWiden && button("quiet", () => this.narrow(), "Less context");
    this.wider = canWiden && button("quiet wider", () => this.widen(), "More context");
    this.tick =
      hunks.length && tickBox(`Seen: ${nameOfPlace({ path: file.path, line: this.line })}`, "Seen", () => [this]);
    const tools = element(
      "span",
      "tools",
      this.group && element("span", "id", this.group.id),
      endsOf(hunks).length && this.fold && button("quiet", () => peekAtHunks(endsOf(hunks)), endsOf(hunks)[0][0]),
      this.narrower,
      this.wider,
      this.url && link(this.url, "quiet", "On the forge"),
      this.tick,
    );
    this.head = element("div", "scope stop", element("span", "gutter", this.above), this.toggle, tools);
    this.apart = element("div", "apart");
    const notices =
      this.card?.listed && this.card.blocks.find((block) => block.file === file) === this ? file.notices : [];
    this.element.append(
      this.head,
      ...notices.map((text) => element("p", "notice", text)),
      this.below || "",
      this.apart,
    );
    this.showControls();
    if (this.tick) showTick(this.tick, hunks);
    showNotes(this);
  }

  drawLines() {
    const rows = this.shownRows;
    const signs = new Set(rows.filter((row) => !row.aside).map((row) => row.sign));
    let pair = null;
    if (this.from !== undefined) pair = narrow.matches ? null : endByEnd;
    else if (splitView && signs.has("-") && signs.has("+")) pair = sideBySide; // With one side, it would only lose half its width.
    this.table = drawTable(rows, [this.file.name, this.scope].filter(Boolean).join(", "), pair, this.cells);
    this.element.classList.toggle(
      "one-sided",
      !rows.some((row) => row.old) && (!this.hunks.length || this.file.status === "added"),
    );
    this.element.insertBefore(this.table, this.below || this.apart);
    this.element.style.minHeight = "";
    const last = rows.findLast((row) => row.code && row.sign !== " " && !row.aside);
    if (last) onScreen.observe(this.cells.get(last));
    else this.reachEnd();
    this.showControls();
    showNotes(this);
  }

  reachEnd() {
    this.wasEndShown = true;
  }

  // Opens all that hides it, and draws it.
  async reveal() {
    this.fold?.reveal();
    this.setOpen(true);
    this.card?.showOpen();
    await this.draw();
  }

  rowOf({ path, line, side = "head" }) {
    const found =
      line && this.shownRows?.find((row) => row.code && numberOn(row, side) === line && this.pathOf(row) === path);
    return this.cells.get(found)?.parentElement;
  }

  // Context stops where the next open block of the file starts, so that no line is drawn twice.
  get room() {
    const others = this.card.blocks.filter(
      (block) => block !== this && block.isOpen && block.file === this.file && block.canWiden,
    );
    const [first, last] = this.range;
    const above = others.map((block) => block.range[1] + 1).filter((line) => line <= last);
    const below = others.map((block) => block.range[0] - 1).filter((line) => line >= first);
    return [
      Math.min(Math.max(this.reach?.[0] ?? 1, ...above), first),
      Math.max(Math.min(this.reach?.[1] ?? this.file.length, ...below), last),
    ];
  }

  showControls() {
    if (!this.above) return;
    const [[first, last], [top, bottom]] = [this.range, this.room];
    this.above.hidden = first <= top;
    this.below.hidden = last >= bottom || (this.listed && !this.widened);
    this.wider.hidden = first <= top && last >= bottom;
    this.narrower.hidden = !this.widened;
  }

  async showRange(ranges) {
    const [first, last] = ranges.at(-1) ?? [];
    const rows = ranges.length ? within(await host.widerRows(this, first, last), first, last) : null;
    return () => {
      Object.assign(this, { ranges, widened: rows });
      this.layOut();
      for (const block of this.card.blocks) block.showControls();
    };
  }

  // Says whether that draws any more lines.
  async widenTo([first, last], keepsPlace = true) {
    const [now, room] = [this.range, this.room];
    const range = [Math.max(Math.min(first, now[0]), room[0]), Math.min(Math.max(last, now[1]), room[1])];
    if (String(range) === String(now)) return false;
    await this.changeContext([...this.ranges, range], keepsPlace);
    return true;
  }

  async changeContext(ranges, keepsPlace = true) {
    await this.reveal();
    const change = await this.showRange(ranges);
    await keepingPlace(change, keepsPlace ? placeIn(this) : { key: this.key, top: boxOf(this.element).top });
    await this.draw();
  }

  extend(lines) {
    const [first, last] = this.range;
    return this.widenTo(lines < 0 ? [first + lines, last] : [first, last + lines], false);
  }

  // To the usual context, then the declaration, then all that there is.
  async widen() {
    const [first, last] = this.range;
    if (this.listed && !this.widened && (await this.widenTo([first - CONTEXT, last + CONTEXT]))) return;
    const around = (await host.declarationAround(this)) ?? (!this.widened && [first - MORE_LINES, last + MORE_LINES]);
    if ((around && (await this.widenTo(around))) || (await this.widenTo([1, Infinity]))) return;
    say(data.served ? "All the lines round this block are shown." : "This page has no more lines round this block.");
  }

  narrow() {
    return this.ranges.length ? this.changeContext(this.ranges.slice(0, -1)) : say("The context is at its smallest.");
  }
}

// From the first row that is in these lines or is the block's own, to the last, with the notes on those.
function within(rows, first, last) {
  const isKept = (row) => row.code && ((row.new >= first && row.new <= last) || (row.sign !== " " && !row.aside));
  const [top, bottom] = [rows.findIndex(isKept), rows.findLastIndex(isKept)];
  let start = top;
  while (rows[start - 1]?.kind === "caption") start--;
  const stop = rows.findIndex((row, at) => at > bottom && row.code);
  return rows.slice(start, stop < 0 ? undefined : stop);
}

class Card {
  constructor(blocks, listed) {
    const [{ file }] = blocks;
    Object.assign(this, { blocks, listed });
    this.hunks = blocks.flatMap((block) => block.hunks);
    const files = new Set(blocks.map((block) => block.file));
    const name = listed ? `List of ${counted(this.hunks.length, "hunk")} in ${counted(files.size, "file")}` : file.name;
    const cut = name.lastIndexOf("/") + 1;
    this.toggle = button(
      "heading",
      () => toggleOpen(...blocks),
      element("bdi", "path", element("span", "folder", name.slice(0, cut)), name.slice(cut)),
    );
    this.tick = tickBox(`Seen: ${name}`, "Seen", () => blocks);
    const [added, removed] = ["added", "removed"].map((kind) => sumOf(blocks, (block) => block[kind]));
    this.header = element(
      "header",
      "",
      element("h3", "", this.toggle),
      added && element("span", "plus", `+${added}`),
      removed && element("span", "minus", `−${removed}`),
      !listed && element("bdi", "about", file.about),
      element("span", "tools", ...(listed ? [] : host.controlsOf({ file, block: blocks[0] })), this.tick),
    );
    const notices = (listed ? [] : file.notices).map((text) => element("p", "notice", text));
    this.element = element("div", blocks.length > 1 ? "card" : "card single", this.header, ...notices);
    this.element.style.setProperty("--digits", Math.max(3, ...[...files].map((each) => each.digits ?? 0)));
    this.header.onpointerdown = () => setCursor(blocks[0], null);
    for (const block of blocks) {
      block.card = this;
      block.setOpen(block.isOpen);
      this.element.append(block.element, ...block.folds.map((fold) => fold.element));
    }
    this.showOpen();
  }

  get isClosed() {
    return this.blocks.every((block) => !block.isOpen);
  }

  showOpen() {
    this.element.classList.toggle("closed", this.isClosed);
    this.toggle.ariaExpanded = !this.isClosed;
  }
}

// Blocks that follow each other in one file share a card, and so does a whole list. Gives the elements.
function inCards(entries, hasLists = true) {
  const runs = [];
  const isListed = (block) => hasLists && block.listed;
  const shares = (above, block) =>
    above instanceof Block && (isListed(above) ? isListed(block) : !isListed(block) && above.file === block.file);
  for (const entry of entries) {
    if (entry instanceof Block && shares(runs.at(-1)?.[0], entry)) runs.at(-1).push(entry);
    else runs.push([entry]);
  }
  return runs.map((run) => (run[0] instanceof Fold ? run[0] : new Card(run, isListed(run[0]))).element);
}

class Fold {
  constructor(facts) {
    Object.assign(this, facts, { parent: homes.get(facts.beside), isOpen: false, notes: new Map() });
    for (const hunk of this.hunks) homes.set(hunk, this);
    this.key = `fold ${data.hunks[this.hunks[0]].key}`;
    items.set(this.key, this);
    this.blocks = facts.blocks.map((block) => new Block(block, this));
    this.parent?.folds.push(this);
    this.toggle = button("heading", () => toggleOpen(this), element("bdi", "", this.text));
    this.tick = tickBox(`Seen: ${this.text}`, "Seen", () => [this]);
    const peeker = this.isOfRepeats && button("quiet", () => peekAtHunks(endsOf(this.hunks)), "Exemplar");
    this.stop = this.head = element("header", "stop", this.toggle, element("span", "tools", peeker, this.tick));
    this.body = element("div", "body");
    this.apart = element("div", "apart");
    this.element = element("div", "fold closed", this.head, this.body, this.apart);
    this.toggle.ariaExpanded = false;
    itemOf.set(this.element, this);
  }

  draw() {}

  setOpen(open) {
    if (open && !this.body.firstChild) {
      for (const [title, changes] of this.packages)
        this.body.append(element("p", "note", element("b", "", title), ` ${changes.join(" · ")}`));
      for (const made of inCards(this.blocks)) this.body.append(made);
      if (!this.blocks.length)
        this.body.append(
          element("p", "note", "Too long for this page. See it with ", element("code", "", this.command)),
        );
      showTicksOf(this.blocks);
    }
    this.toggle.ariaExpanded = this.isOpen = open;
    this.element.classList.toggle("closed", !open);
    for (const holder of [this, ...this.blocks]) if (holder.apart) showNotes(holder);
  }

  reveal() {
    this.setOpen(true);
  }
}

function toggleOpen(...toggled) {
  const [first] = toggled;
  const open = toggled.every((item) => !item.isOpen);
  const box = (toggled.length > 1 ? first.card : first).element;
  const isPassed = !open && boxOf(box).top < topEdge(); // Closing it would leave the reader somewhere below.
  for (const item of toggled) item.setOpen(open);
  first.card?.showOpen();
  if (isPassed) return goTo(first);
  setCursor(first, null);
  return first.draw();
}

const groups = data.groups.map((group) => {
  const entries = group.entries.map((entry) => (entry.blocks ? new Fold(entry) : new Block(entry)));
  const made = { ...group, section: byId(group.id), entries, hunks: entries.flatMap((entry) => entry.hunks) };
  for (const entry of entries) entry.group = made;
  made.tick = tickBox(`All of ${group.id} seen`, "All seen", () => entries);
  made.section.querySelector("h2").after(made.tick);
  return made;
});
const groupOf = (item) => (item?.fold ?? item)?.group;
let outermost = []; // The blocks and folds that are in no other, as they are on the page.

// In the plan's order, under the groups' headings; or as git has the files.
function arrangeBlocks(byFile) {
  const own = (group) => group.entries.filter((entry) => !entry.parent);
  const start = (entry) => data.hunks[entry.hunks[0]];
  const inFileOrder = (a, b) => (start(a).file ?? -1) - (start(b).file ?? -1) || start(a).head[0] - start(b).head[0];
  outermost = groups.flatMap(own);
  if (byFile) outermost.sort(inFileOrder);
  document.body.classList.toggle("by-file", byFile);
  const fill = (box, entries) => {
    box.replaceChildren();
    for (const made of inCards(entries, !byFile)) box.append(made);
  };
  fill(byId("by-file"), byFile ? outermost : []);
  for (const group of groups) fill(group.section.lastElementChild, byFile ? [] : own(group));
}

// In the order of the page. With `all`, also the blocks of closed folds.
function itemsInOrder(all = false) {
  const inside = (item) => (item instanceof Fold ? (all || item.isOpen ? item.blocks : []) : item.folds);
  const withInside = (item) => [item, ...inside(item).flatMap(withInside)];
  return outermost.flatMap(withInside);
}

const hunksByPath = new Map();
for (const [id, hunk] of Object.entries(data.hunks)) {
  const path = data.files[hunk.file]?.path;
  if (!hunksByPath.has(path)) hunksByPath.set(path, []);
  hunksByPath.get(path).push(id);
}

// The block or fold that draws a place. With no line, the first of its file that is left to read.
function homeOf({ path, line, side = "head" }) {
  const hunks = hunksByPath.get(path) ?? [];
  if (!line) return homes.get(hunks.find(isUnreadHunk) ?? hunks[0]);
  const holds = (hunk) => data.hunks[hunk][side][0] < line && line <= data.hunks[hunk][side][1];
  const isNear = (home) =>
    side === "head" && home instanceof Block && !home.fold && home.range[0] <= line && line <= home.range[1];
  return homes.get(hunks.find(holds)) ?? hunks.map((hunk) => homes.get(hunk)).find(isNear);
}
