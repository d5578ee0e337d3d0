// Cards, each with the blocks of one file or of a list, and folds, which hold the cards of deferred hunks.

const ROW_HEIGHT = 20; // Pixels, as in diff.css: a block that is not drawn yet keeps about its room.
const homes = new Map(); // By hunk id: its card, or its fold if its text is not on the page.
const owners = new WeakMap(); // By element: its card, fold or group.
const items = new Map(); // Cards and folds, by a key that outlasts a reload.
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
    this.key = `card ${this.hunks[0]} ${this.file.path}`;
    items.set(this.key, this);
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
    this.widener = this.wide && button("widen", () => this.widen(!this.widened), "More context");
    this.tick = !this.fold && Object.assign(element("input"), { type: "checkbox", ariaLabel: `Seen: ${path}` });
    const header = element(
      "header", "",
      element("h3", "", this.heading),
      this.added && element("span", "plus", `+${this.added}`),
      this.removed && element("span", "minus", `−${this.removed}`),
      (this.about = element("bdi", "about", about)),
      element("span", "tools", this.widener, this.tick && element("label", "tick", this.tick, " Seen")),
    );
    this.body = element("div", "body");
    this.element = element("div", "card", header, ...notices.map((text) => element("p", "notice", text)), this.body);
    owners.set(this.element, this);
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
    fitNumbers(this.body, this.shownBlocks.flatMap((block) => block.rows));
    const named = new Set(); // In a list, the files whose notices are shown.
    for (const block of this.shownBlocks) {
      const file = data.files[block.file];
      const isMove = block.from !== undefined;
      const split = isMove ? !narrow.matches : splitView && !["added", "deleted"].includes(file.status);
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

  setWide(wide) {
    this.widened = wide;
    this.widener.textContent = wide ? "Less context" : "More context";
    this.layOut();
  }

  widen(wide) {
    if (wide === this.widened) return;
    keepingPlace(() => {
      this.setWide(wide);
      this.reveal();
      this.boxes.forEach(drawNow);
    }, this);
  }

  blockOnScreen() {
    const blocks = [...this.boxes.keys()];
    return blocks.find((block) => boxOf(this.boxes.get(block)).bottom > topEdge() + BAR_HEIGHT) ?? blocks.at(-1);
  }

  // The heading of a list names no file, and stays while the rows that do scroll away.
  nameFileOnScreen() {
    const block = this.isOpen && this.isStuck() && this.blockOnScreen();
    const path = block ? data.files[block.file].path : "";
    if (this.about.textContent !== path) this.about.textContent = path;
  }

  // Draw this line, or the nearest to it that the card now has.
  cellNearest({ file, old, new: now }) {
    let best = { distance: Infinity };
    for (const block of this.shownBlocks.filter((block) => block.file === file)) {
      for (const row of block.rows.filter((row) => row.code)) {
        const distance = row.old === old && row.new === now ? -1 : Math.abs((row.new ?? row.old) - (now ?? old));
        if (distance < best.distance) best = { distance, block, row };
      }
    }
    if (best.block) this.reveal(best.block);
    return codeCells.get(best.row);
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
    return boxOf(this.element).top < topEdge();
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
    this.key = `fold ${this.hunks[0]} ${this.text}`;
    items.set(this.key, this);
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
    owners.set(this.element, this);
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

  togglePeek() {
    if (this.peek) this.peek = this.peek.remove();
    else if ((this.peek = peekAt(this.other))) this.element.prepend(this.peek);
  }

  // The height on the screen at which the fold has its exemplar above it. One that is too far away is peeked at.
  roomAbove() {
    const least = topEdge() + 12 + (this.parent ? BAR_HEIGHT : 0);
    const block = this.parent?.shownBlocks.find((block) => block.hunks.includes(this.beside));
    if (block) this.parent.reveal(block);
    const exemplar = codeCells.get(block?.rows.find((row) => row.opens === this.beside));
    const below = (node) => boxOf(this.element).top - boxOf(node).top;
    const fits = (node) => node && least + below(node) < innerHeight * 0.75;
    const start = [this.parent?.body, this.parent?.boxes.get(block), exemplar].find(fits);
    if (start) return () => least + below(start);
    if (!this.peek) this.togglePeek();
    return least;
  }
}

const groups = data.groups.map((group) => {
  const section = byId(group.id);
  const heading = section.firstElementChild;
  const cards = group.cards.map((card) => new Card(card, null));
  const folds = group.folds.map((fold) => new Fold(fold));
  const made = { id: group.id, section, heading, element: heading, cards, items: [...cards, ...folds.filter((fold) => !fold.parent)] };
  for (const item of made.items) section.append(item.mount());
  owners.set(heading, made);
  return made;
});

const groupOf = (item) => item && owners.get(item.element.closest(".group").firstElementChild);
