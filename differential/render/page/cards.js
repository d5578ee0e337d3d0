// Cards, each with the blocks of one file or of a list, and folds, which hold the cards of deferred hunks.

const ROW_HEIGHT = 20; // Pixels, as in diff.css: a block that is not drawn yet keeps about its room.
const homes = new Map(); // By hunk id: its card, or its fold if its text is not on the page.
const owners = new WeakMap(); // By heading: its card or fold.
const undrawn = new Map(); // By a card's body or a block's box: what draws it.
let splitView = false;

const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach((entry) => entry.isIntersecting && drawNow(entry.target)),
  { rootMargin: "1500px" },
);

function drawNow(box) {
  const draw = undrawn.get(box);
  forget(box);
  box.style.minHeight = "";
  draw?.();
}

function drawWhenNear(box, rows, draw) {
  box.style.minHeight = `${rows * ROW_HEIGHT}px`;
  undrawn.set(box, draw);
  nearScreen.observe(box);
}

function forget(box) {
  undrawn.delete(box);
  nearScreen.unobserve(box);
}

const rowsIn = (block) => block.rows.length;

class Card {
  constructor(card, fold) {
    Object.assign(this, card, { file: data.files[card.file], fold, folds: [], boxes: new Map(), widened: false });
    for (const hunk of this.hunks) homes.set(hunk, this);
  }

  get shownBlocks() {
    return this.widened ? this.wide : this.blocks;
  }

  get isOpen() {
    return !this.body.hidden;
  }

  mount() {
    const { path, about, notices } = this.list ? { path: this.list, notices: [] } : this.file;
    const cut = path.lastIndexOf("/") + 1;
    const name = element("bdi", "path", element("span", "folder", path.slice(0, cut)), path.slice(cut));
    this.heading = button("heading", () => this.setOpen(!this.isOpen), name);
    this.widener = this.wide && button("widen", () => this.widen(), "More context");
    this.tick = !this.fold && Object.assign(element("input"), { type: "checkbox", ariaLabel: `Seen: ${path}` });
    const header = element(
      "header", "",
      element("h3", "", this.heading),
      this.added && element("span", "plus", `+${this.added}`),
      this.removed && element("span", "minus", `−${this.removed}`),
      about && element("bdi", "about", about),
      element("span", "tools", this.widener, this.tick && element("label", "tick", this.tick, " Seen")),
    );
    this.body = element("div", "body");
    this.element = element("div", "card", header, ...notices.map((text) => element("p", "notice", text)), this.body);
    owners.set(this.heading, this);
    this.setOpen(true);
    this.layOut();
    return this.element;
  }

  layOut() {
    this.boxes.forEach(forget);
    this.boxes.clear();
    this.body.replaceChildren();
    const rows = this.shownBlocks.reduce((sum, block) => sum + rowsIn(block), 0);
    this.element.style.containIntrinsicBlockSize = `auto ${(rows + 2) * ROW_HEIGHT}px`;
    drawWhenNear(this.body, rows, () => this.placeBlocks());
  }

  placeBlocks() {
    const named = new Set(); // In a list, the files whose notices are shown.
    for (const block of this.shownBlocks) {
      const file = data.files[block.file];
      const split = splitView && !["added", "deleted"].includes(file.status);
      if (this.list && !named.has(file)) this.body.append(...file.notices.map((text) => element("p", "notice", `${file.path}: ${text}`)));
      named.add(file);
      const box = element("div", "block");
      box.style.containIntrinsicBlockSize = `auto ${rowsIn(block) * ROW_HEIGHT}px`;
      drawWhenNear(box, rowsIn(block), () => box.append(...drawBlock(block, file, split, Boolean(this.list))));
      this.boxes.set(block, box);
      this.body.append(box);
      for (const fold of this.folds) if (block.hunks.includes(fold.beside)) this.body.append(fold.mount());
    }
  }

  widen() {
    if (!this.wide) return;
    this.widened = !this.widened;
    this.widener.textContent = this.widened ? "Less context" : "More context";
    this.layOut();
    this.reveal();
    this.boxes.forEach(drawNow);
  }

  setOpen(open) {
    // Closing a card whose heading is stuck to the top would leave the reader somewhere below it.
    const passed = !open && this.element.isConnected && this.heading.matches(":hover, :focus") && this.isStuck();
    this.body.hidden = !open;
    this.heading.ariaExpanded = open;
    this.element.classList.toggle("closed", !open);
    if (passed) this.element.scrollIntoView();
  }

  isStuck() {
    return this.element.getBoundingClientRect().top < byId("toolbar").offsetHeight;
  }

  // Open all that hides the card, and draw one of its blocks.
  reveal(block) {
    this.fold?.reveal();
    this.setOpen(true);
    drawNow(this.body);
    if (block) drawNow(this.boxes.get(block));
  }
}

class Fold {
  constructor(fold) {
    Object.assign(this, fold, { parent: homes.get(fold.beside) });
    for (const hunk of this.hunks) homes.set(hunk, this);
    this.cards = fold.cards.map((card) => new Card(card, this));
    this.parent?.folds.push(this);
  }

  get isOpen() {
    return !this.body.hidden;
  }

  mount() {
    if (this.element) return this.element;
    this.heading = button("heading", () => this.setOpen(!this.isOpen), element("bdi", "", this.text));
    const elsewhere = this.other && !this.parent && link(`#${this.other}`, "", `Go to ${this.other}`);
    this.body = element("div", "body");
    this.element = element("div", "fold", element("header", "", this.heading, elsewhere), this.body);
    owners.set(this.heading, this);
    this.setOpen(false);
    return this.element;
  }

  setOpen(open) {
    if (open && !this.body.firstChild) {
      for (const card of this.cards) this.body.append(card.mount());
      if (!this.cards.length) this.body.append(element("p", "note", "Too long for this page. See it with ", element("code", "", this.command)));
    }
    this.body.hidden = !open;
    this.heading.ariaExpanded = open;
  }

  reveal() {
    this.parent?.reveal();
    this.setOpen(true);
  }
}

// What stands apart from the hunks, above the first group.
function mountExcerpts(title, excerpts) {
  if (!excerpts.length) return;
  const tables = excerpts.flatMap((excerpt) => {
    const [table] = drawBlock(excerpt, { path: title }, false, false);
    if (excerpt.at) table.querySelector(".scope td:last-child").append(link(`#${excerpt.at}`, "forge", "Go to the line"));
    return table;
  });
  const box = element("details", "excerpts", element("summary", "", `${title} (${excerpts.length})`), ...tables);
  box.open = true;
  byId("groups").prepend(box);
}

mountExcerpts("Comments", data.threads);
mountExcerpts("Withdrawn", data.withdrawn);

const groups = data.groups.map((group) => {
  const section = byId(group.id);
  const cards = group.cards.map((card) => new Card(card, null));
  const folds = group.folds.map((fold) => new Fold(fold));
  const alone = folds.filter((fold) => !fold.parent);
  for (const item of [...cards, ...alone]) section.append(item.mount());
  const inFolds = (list) => list.flatMap((fold) => fold.cards);
  const allCards = [...cards.flatMap((card) => [card, ...inFolds(card.folds)]), ...inFolds(alone)];
  return { id: group.id, section, heading: section.firstElementChild, cards, allCards };
});
