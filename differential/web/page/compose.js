// Writing comments, and what can be done to a thread or an annotation.

const drafts = new Map(); // By key. Each is a note with an `editor`.
const BACKUP = `drafts.${data.repository}`;

const factsOf = ({ key, path, line, end, side, replyTo, edited, annotation, allSites, text }) => ({
  draft: { key, path, line, end, side, replyTo, edited, annotation, allSites, text },
});
const newKey = () =>
  [...crypto.getRandomValues(new Uint8Array(8))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

// Until the server has a draft's text, the browser keeps it.
function backUp(key, facts) {
  const all = JSON.parse(stored.get(BACKUP) ?? "{}");
  stored.set(BACKUP, JSON.stringify({ ...all, [key]: facts && { ...facts.draft, lines: data.lines } }));
}

// One call serves all the keys that were typed while the last was under way.
function keep(draft) {
  draft.isKept = true;
  backUp(draft.key, factsOf(draft));
  if (draft.isWaiting) return;
  draft.isWaiting = true;
  let sent;
  const facts = () => ((draft.isWaiting = false), (sent = factsOf(draft)));
  write("keep", facts).then(
    () => sent.draft.text === draft.text && backUp(draft.key, undefined),
    () => {},
  ); // Saving will say what is wrong.
}

function openDraft(facts, writtenIn = null) {
  const draft = { key: newKey(), text: "", side: "head", ...facts, writtenIn };
  const about = state.threads.find((thread) =>
    thread.comments.some((comment) => [draft.replyTo, draft.edited].includes(comment.id)),
  );
  Object.assign(draft, {
    follows: about?.key,
    home: about ? about.home : (homeOf(draft) ?? homeOf({ path: draft.path ?? "" }))?.hunks[0],
  });
  const where = draft.path ? nameOfPlace(draft) + (draft.side === "base" ? " in the base" : "") : "the whole change";
  const title = draft.edited
    ? `Edit ${draft.edited}`
    : draft.replyTo
      ? `Reply to ${draft.replyTo}`
      : `Comment on ${where}`;

  const input = (draft.input = Object.assign(element("textarea"), {
    value: draft.text,
    ariaLabel: title,
    placeholder: "Write a comment",
  }));
  input.oninput = () => ((draft.text = input.value), keep(draft));
  input.onkeydown = (event) => pressInDraft(draft, event);
  draft.sites = element(
    "label",
    "sites",
    Object.assign(element("input"), { type: "checkbox", checked: Boolean(draft.allSites) }),
    element("span"),
  );
  draft.sites.onchange = () => ((draft.allSites = draft.sites.firstChild.checked), draft.text && keep(draft));
  draft.suggester = button("", () => suggest(draft), "Suggest a change");
  draft.sites.hidden = draft.suggester.hidden = true;
  const saver = Object.assign(
    button("primary", () => saveDraft(draft), draft.edited ? "Save" : draft.replyTo ? "Reply" : "Comment"),
    { title: keyOf("save") },
  );
  const tools = element(
    "span",
    "tools",
    button("", () => cancelDraft(draft), "Cancel"),
    saver,
  );
  draft.editor = element(
    "div",
    "editor",
    element("p", "title", element("bdi", "", title)),
    input,
    element("footer", "", draft.suggester, draft.sites, tools),
  );
  drafts.set(draft.key, draft);
  return draft;
}

function takeFacts(draft, { canSuggest, otherSites, isKept }) {
  draft.isKept ||= isKept;
  draft.suggester.hidden = !canSuggest;
  draft.sites.hidden = !otherSites;
  draft.sites.lastChild.textContent = `Also for the ${counted(otherSites, "repeat")} of this edit`;
}

// The editor opens at once, so that nothing which is typed is taken for a key. The server then says what it allows.
function begin(facts, writtenIn) {
  const isSame = (draft) =>
    ["path", "line", "end", "replyTo", "edited", "annotation"].every(
      (name) => (draft[name] ?? null) === (facts[name] ?? null),
    ) && draft.side === (facts.side ?? "head");
  const known = [...drafts.values()].find(isSame);
  const draft = known ?? openDraft(facts, writtenIn);
  draft.writtenIn = writtenIn;
  showAllNotes();
  draft.input.focus({ preventScroll: true });
  draft.editor.scrollIntoView({ block: "nearest" });
  if (known) return;
  attempt(async () => {
    const answer = await write("begin", { draft: { ...factsOf(draft).draft, text: "" } }).catch((error) => {
      if (!isGone && !draft.text) closeDraft(draft);
      throw error;
    });
    takeFacts(draft, answer);
    if (answer.text) draft.input.value = draft.text = answer.text + draft.text;
  });
}

function closeDraft(draft) {
  const hadFocus = draft.editor.contains(document.activeElement) || document.activeElement === document.body;
  drafts.delete(draft.key);
  backUp(draft.key, undefined);
  showAllNotes();
  if (hadFocus) focusCursor(cursor.item, cursor.node);
}

// If it cannot be saved, it stays open.
async function saveDraft(draft) {
  if (draft.input.readOnly) return;
  draft.input.readOnly = true;
  draft.input.blur(); // What is typed next is a key again.
  try {
    const { id } = await write("save", () => factsOf(draft));
    closeDraft(draft);
    say(`Saved ${id}.`);
  } catch (error) {
    draft.input.readOnly = false;
    draft.input.focus();
    throw error;
  }
}

async function cancelDraft(draft) {
  if (draft.isKept && draft.text.trim() && !(await ask("Discard what you wrote?", [], "Discard"))) return;
  closeDraft(draft);
  write("discard", factsOf(draft)).catch(() => {});
}

async function suggest(draft) {
  const { text } = await write("suggestion", () => factsOf(draft));
  const { input } = draft;
  input.value = [input.value.trimEnd(), text].filter(Boolean).join("\n\n");
  input.focus();
  input.selectionStart = input.selectionEnd = input.value.lastIndexOf("\n");
  input.oninput();
}

function pressInDraft(draft, event) {
  if (event.isComposing) return;
  const isSave = (event.ctrlKey || event.metaKey) && event.key === "Enter";
  const act = {
    save: saveDraft,
    suggest,
    all_sites: () => draft.sites.firstChild.click(),
    close: cancelDraft,
  }[isSave ? "save" : event.key === "Escape" ? "close" : actionFor(nameOfKey(event), ["draft"])];
  if (!act) return;
  event.preventDefault();
  inOrder(() => act(draft));
}

// The server has placed its drafts in this version. One that only the browser has, of other lines, keeps its file.
function restoreDrafts() {
  const backups = JSON.parse(stored.get(BACKUP) ?? "{}");
  const kept = new Set(data.drafts.map((each) => each.key));
  const unkept = Object.values(backups)
    .filter((each) => !kept.has(each.key))
    .map((each) => {
      if (each.lines === data.lines) return each;
      return { key: each.key, text: each.text, path: hunksByPath.has(each.path) ? each.path : null };
    });
  for (const facts of [...data.drafts, ...unkept]) {
    const draft = openDraft({ ...facts, text: backups[facts.key]?.text ?? facts.text });
    takeFacts(draft, { canSuggest: false, otherSites: 0, ...facts });
    if (backups[facts.key]) keep(draft);
  }
  const [first] = drafts.values();
  if (!first) return;
  const goOn = async () => (await goToNote(first), first.input.focus());
  say(`You left ${counted(drafts.size, "comment")} unfinished.`, "news", ["Go on", goOn]);
}

function ask(question, details, yes) {
  const dialog = byId("question");
  byId("question-title").textContent = question;
  byId("question-details").replaceChildren(...details.map((words) => element("li", "", ...withCode(words))));
  byId("yes").textContent = yes;
  byId("yes").onclick = () => dialog.close("yes");
  dialog.onkeydown = (event) =>
    ["y", "n"].includes(event.key) && (event.preventDefault(), dialog.close(event.key === "y" ? "yes" : ""));
  dialog.returnValue = "";
  dialog.showModal();
  byId("yes").focus();
  return new Promise((answer) => (dialog.onclose = () => answer(dialog.returnValue === "yes")));
}

const placeOfNote = ({ path, line, end, side }) => ({ path, line, end, side });
const reply = ({ thread, holder }) => begin({ ...placeOfNote(thread), replyTo: thread.comments[0].id }, holder);
const edit = ({ thread, comment, holder }) => begin({ ...placeOfNote(thread), edited: comment.id }, holder);
const takeUp = ({ annotation }) => begin({ ...placeOfNote(annotation), annotation: annotation.number }, cursor.item);

async function resolve({ thread }) {
  await write("resolve", { comment: thread.comments[0].id, resolved: !thread.isResolved });
  say(`${thread.isResolved ? "Reopened" : "Resolved"} ${thread.comments[0].id}.`);
}

async function remove({ comment, annotation }) {
  if (annotation) {
    await write("dismiss", { annotation: annotation.number, dismissed: true });
    undoable.push(() => write("dismiss", { annotation: annotation.number, dismissed: false }));
    say("Dismissed for good.", "news", offerOfUndo());
  } else if (await ask(`Delete ${comment.id}?`, [], "Delete")) {
    await write("delete", { comment: comment.id });
    say(`Deleted ${comment.id}.`);
  }
}

function commentAtCursor() {
  const note = noteOf.get(currentNode());
  if (note) return note.thread ? reply(note) : takeUp(note);
  const place = placeAtCursor();
  if (place.path && !place.line && !cursor.item.head.offsetHeight) toggleOpen(cursor.item);
  return begin(place, place.path ? cursor.item : dock.shown?.name === "comments" ? commentList : commentOnChange());
}

function commentOnChange() {
  listComments();
  return commentList;
}

function onComment(act) {
  return () => {
    const note = noteOf.get(currentNode());
    return note?.thread || (note && act === remove)
      ? act(note)
      : say(`The cursor is not on a comment. ${keyOf("comments")} lists them.`);
  };
}

async function editAtCursor() {
  if (noteOf.get(currentNode())?.thread) return edit(noteOf.get(cursor.node));
  const { path, line, side } = placeAtCursor();
  if (!path) return say("Put the cursor on a line to open it in your editor.");
  say("Opening your editor…");
  const place = { path, line: side === "head" && line ? line : (cursor.item.range?.[0] ?? null) };
  attempt(async () => say((await call("edit_file", { place })).said)); // It may stay open, so other keys do not wait.
}

host.drafts = () => [...drafts.values()];
host.controlsOf = (about) => {
  const { file, block, change, thread, comment, annotation } = about;
  if (change) return [button("", () => begin({}, commentList), "Comment on the whole change")];
  if (file)
    return [
      iconButton("speak", "Comment on the file", async () => (await block.draw(), begin({ path: file.path }, block))),
    ];
  if (annotation)
    return [button("quiet", () => takeUp(about), "Make it a comment"), button("quiet", () => remove(about), "Dismiss")];
  if (comment)
    return [
      comment.isEditable && button("quiet", () => edit(about), "Edit"),
      comment.isDeletable && button("quiet", () => remove(about), "Delete"),
    ];
  return [
    button("replier", () => reply(about), "Reply…"),
    button("", () => resolve(about), thread.isResolved ? "Reopen" : "Resolve"),
  ];
};

// A press on a line's number comments on it, and a drag on all the lines that it passes.
function selectByMouse(event) {
  const row = event.button === 0 && event.target.closest(".block > table > tbody > .line > .number")?.parentElement;
  if (!row) return;
  if (!event.target.closest(".split")) cursor.side = "head";
  const start = cursor.anchor ?? row;
  const dragging = new AbortController();
  const over = ({ target }) => {
    const now = target.closest?.(".line");
    if (now?.parentElement === row.parentElement) setCursor(cursor.item, now, start);
  };
  addEventListener("pointerover", over, dragging);
  addEventListener("pointercancel", () => dragging.abort(), dragging);
  addEventListener("pointerup", () => (dragging.abort(), setTimeout(() => inOrder(commentAtCursor))), dragging);
}

Object.assign(actions, {
  comment: commentAtCursor,
  reply: onComment(reply),
  resolve: onComment(resolve),
  delete: onComment(remove),
  edit: editAtCursor,
});

addEventListener("DOMContentLoaded", () => {
  addEventListener("pointerdown", selectByMouse);
  restoreDrafts();
  showAllNotes();
});
