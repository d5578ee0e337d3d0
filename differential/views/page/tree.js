// The trees of declarations, as a picture in the overview and as the sidebar's contents; and the sidebar's files.

const MOST_IN_SIDEBAR = 40; // Rows. With more, only the group that is being read shows its own.
const MOST_MAPPED = 300; // Rows. Later groups of a huge change show theirs when asked.
const progressRows = new Map(); // By element: the hunks that it stands for.

function tracking(node, hunks) {
  progressRows.set(node, hunks);
  showSeenIn(node, hunks);
  return node;
}

function showSeenIn(node, hunks) {
  node.classList.toggle("seen", hunks.length > 0 && isDone(hunks));
  const left = node.querySelector(".left");
  if (!left) return;
  const lines = linesIn(hunks.filter(isUnreadHunk));
  const words = lines
    ? lines.toLocaleString("en")
    : hunks.some((hunk) => data.hunks[hunk].read) || isDone(hunks)
      ? ""
      : "skip";
  if (left.textContent !== words) left.textContent = words;
}

function showSeenInTrees() {
  for (const [node, hunks] of progressRows) showSeenIn(node, hunks);
}

// Nodes come in pre-order, each with its depth. The lines between them are the lists' borders.
function nested(nodes, draw) {
  const lists = [element("ul", "tree")];
  for (const node of nodes) {
    if (node.depth >= lists.length && lists.at(-1).lastChild)
      lists.push(lists.at(-1).lastChild.appendChild(element("ul")));
    lists.length = Math.min(lists.length, node.depth + 1);
    lists.at(-1).append(element("li", "", draw(node)));
  }
  return lists[0];
}

function nameButton(node) {
  const go = () => {
    document.body.classList.remove("drawer");
    if (!node.hunks.length) return jumpToPlace(node.place);
    return jump(`#${node.hunks.find(isUnreadHunk) ?? node.hunks[0]}`);
  };
  const made = button(
    `declaration ${node.change}`,
    go,
    element("span", "sign", node.sign),
    element("bdi", "", ...breakable(node.name)),
  );
  made.title = node.place.title;
  return made;
}

function mapRow(node, longest) {
  const size = element("span", "size", element("i"), element("span", "", node.lines.toLocaleString("en")));
  size.title = counted(node.lines, "line");
  size.style.setProperty("--share", Math.sqrt(node.lines / longest));
  const facts = node.facts.map((fact) => {
    const open = async () => showPlaces(`${node.name}: ${fact.words}`, await host.placesOf(fact));
    const act = fact.hasPlaces ? open : fact.mentioned && (() => host.showMentions(fact.mentioned));
    return act ? button(`pill ${fact.kind}`, act, fact.words) : element("span", `pill ${fact.kind}`, fact.words);
  });
  return tracking(
    element(
      "div",
      `node ${node.change}`,
      nameButton(node),
      element("span", "leader"),
      size,
      element("span", "facts", ...facts),
    ),
    node.hunks,
  );
}

function drawMap() {
  const mapped = (group) => group.tree.filter((node) => node.inMap).map((node) => ({ ...node, ...node.inMap }));
  const longest = groups.flatMap(mapped).reduce((most, node) => Math.max(most, node.lines), 1);
  let room = MOST_MAPPED;
  for (const group of groups.filter((each) => mapped(each).length)) {
    const box = byId(`map-${group.id}`);
    const all = mapped(group);
    const draw = (nodes) => {
      const rest = all.length - nodes.length;
      const isTests = nodes.every((node) => node.isTest);
      const tree = nested(nodes, (node) =>
        isTests ? tracking(element("div", "node", nameButton(node)), node.hunks) : mapRow(node, longest),
      );
      tree.classList.toggle("flat", isTests);
      box.replaceChildren(tree, rest ? button("quiet more", () => draw(all), `${rest.toLocaleString("en")} more`) : "");
      room -= nodes.length;
    };
    draw(all.filter((node) => room > 0 && node.isBrief));
  }
}

function fileRow(name, path, hunks) {
  const go = () => {
    document.body.classList.remove("drawer");
    leaveTrail();
    const home = homes.get(hunks.find(isUnreadHunk) ?? hunks[0]);
    return home.fold ? goToHunk(home.hunks[0]) : goTo(home);
  };
  const made = button("declaration", go, element("bdi", "", ...breakable(name)));
  made.title = path;
  return tracking(element("div", "node", made, element("span", "left")), hunks);
}

// A group with no declarations lists its files.
function drawContentsOf(group) {
  const entry = byId(`to-${group.id}`);
  if (entry.nextElementSibling) return;
  if (group.tree.length)
    return entry.after(nested(group.tree, (node) => tracking(element("div", "node", nameButton(node)), node.hunks)));
  const byFile = Map.groupBy(
    group.hunks.filter((hunk) => data.hunks[hunk].read && data.hunks[hunk].file >= 0),
    (hunk) => data.files[data.hunks[hunk].file],
  );
  const nodes = byFile.size > 1 ? [...byFile].map(([file, hunks]) => ({ depth: 0, file, hunks })) : [];
  entry.after(nested(nodes, ({ file, hunks }) => fileRow(file.name.split("/").at(-1), file.name, hunks)));
}

function drawFiles() {
  if (byId("files").firstChild) return;
  const folderOf = (file) => file.name.slice(0, file.name.lastIndexOf("/") + 1);
  for (const [folder, files] of Map.groupBy(data.files, folderOf)) {
    const rows = files.map((file) =>
      element("li", "", fileRow(file.name.slice(folder.length), file.name, hunksByPath.get(file.path))),
    );
    byId("files").append(
      element("h2", "", element("bdi", "", ...breakable(folder || "./"))),
      element("ul", "tree", ...rows),
    );
  }
}

function markInSidebar(item) {
  const group = groupOf(item);
  if (group) drawContentsOf(group);
  const list = byId(byId("files").hidden ? "contents" : "files");
  const isHere = (node) => item && progressRows.get(node).some((hunk) => item.hunks.includes(hunk));
  const entry = list.id === "contents" && group && byId(`to-${group.id}`);
  const row = [...(entry ? entry.parentElement : list).querySelectorAll(".node")].find(isHere);
  const before = [...byId("sidebar").querySelectorAll("[aria-current]")];
  for (const node of before) node.removeAttribute("aria-current");
  for (const node of [entry, row].filter(Boolean)) node.ariaCurrent = "location";
  if (!(row || entry) || before.includes(row || entry)) return;
  // Only the list scrolls: scrollIntoView could move the page too.
  const [own, all] = [row || entry, list].map(boxOf);
  list.scrollBy(0, Math.min(own.top - all.top, 0) || Math.max(own.bottom - all.bottom, 0));
}

function startTrees() {
  drawMap();
  for (const label of document.querySelectorAll(".label"))
    label.replaceChildren(...breakable(label.textContent));
  const isShort = sumOf(groups, (group) => group.tree.length) <= MOST_IN_SIDEBAR;
  for (const group of groups) {
    tracking(byId(`to-${group.id}`), group.hunks).onclick = () => document.body.classList.remove("drawer");
    const inMap = byId(`map-${group.id}`)?.previousElementSibling;
    if (inMap) tracking(inMap, group.hunks);
    if (isShort && group.tree.length) drawContentsOf(group);
    byId(`to-${group.id}`).parentElement.classList.toggle("open", isShort && group.tree.length > 0);
  }
}
