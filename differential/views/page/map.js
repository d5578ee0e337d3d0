// The change at a glance: a tile for each file, sized by its changed lines, coloured by tier, and beside its folder's.

const MOST_TILES = 500; // More are too small to see or to hit. The smallest files then share a tile.
const SHADE_NAMES = { close: "to read closely", skim: "to skim", skip: "skipped", noise: "generated" };
const sumOf = (items, size) => items.reduce((sum, item) => sum + size(item), 0);
const linesOf = (file) => sumOf(Object.values(file.shades), (lines) => lines);

// Rows of tiles along the shorter side, each as long as keeps its tiles nearest to square.
function squarify(items, { x, y, width, height }) {
  const queue = [...items].sort((a, b) => b.size - a.size);
  const scale = (width * height) / sumOf(queue, (item) => item.size);
  const placed = [];
  while (queue.length) {
    const side = Math.min(width, height);
    const depthOf = (row) => (sumOf(row, (item) => item.size) * scale) / side;
    const worst = (row) => {
      const square = depthOf(row) ** 2;
      return Math.max((row[0].size * scale) / square, square / (row.at(-1).size * scale));
    };
    const row = [queue.shift()];
    while (queue.length && worst([...row, queue[0]]) <= worst(row)) row.push(queue.shift());
    const depth = depthOf(row);
    const upright = width >= height;
    let along = upright ? y : x;
    for (const item of row) {
      const length = (item.size * scale) / depth;
      const box = upright ? { x, y: along, width: depth, height: length } : { x: along, y, width: length, height: depth };
      placed.push([item, box]);
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return placed;
}

function mappedFiles() {
  const files = [...data.files].sort((a, b) => linesOf(b) - linesOf(a));
  const rest = files.splice(MOST_TILES);
  if (rest.length) {
    const shades = Object.keys(SHADE_NAMES).map((shade) => [shade, sumOf(rest, (file) => file.shades[shade])]);
    files.push({ ...rest[0], path: counted(rest.length, "smaller file"), shades: Object.fromEntries(shades) });
  }
  return files;
}

function tile(file, { x, y, width, height }) {
  const total = linesOf(file);
  const shares = Object.entries(file.shades).filter(([, lines]) => lines);
  const words = shares.map(([shade, lines]) => `${counted(lines, "line")} ${SHADE_NAMES[shade]}`).join(", ");
  const fitsName = width > 44 && height > 20;
  const made = link(`#${file.first}`, "tile", fitsName && element("span", "", file.path.split("/").at(-1)));
  made.title = made.ariaLabel = `${file.path}: ${words || "no lines"}`;
  made.tabIndex = -1;
  let at = 0;
  shares.sort((a, b) => a[1] - b[1]); // The largest goes on top, behind the name.
  const stops = shares.map(([shade, lines]) => `var(--${shade}-fill) ${(100 * at) / total}% ${(100 * (at += lines)) / total}%`);
  made.style.background = total ? `linear-gradient(to top, ${stops})` : `var(--${file.shade}-fill)`;
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${width - 1}px`, height: `${height - 1}px` });
  return made;
}

function drawMap(map) {
  const files = mappedFiles();
  const least = Math.max(sumOf(files, linesOf) / 1500, 1); // So that a mode change or one line can still be seen.
  const folders = new Map();
  for (const file of files) {
    const name = file.path.slice(0, file.path.lastIndexOf("/") + 1);
    if (!folders.has(name)) folders.set(name, []);
    folders.get(name).push({ file, size: Math.max(linesOf(file), least) });
  }
  const items = [...folders.values()].map((inside) => ({ inside, size: sumOf(inside, (item) => item.size) }));
  const tiles = squarify(items, { x: 0, y: 0, width: map.clientWidth + 3, height: map.clientHeight + 3 }).flatMap(
    ([{ inside }, box]) => {
      const inner = { ...box, width: Math.max(box.width - 2, 2), height: Math.max(box.height - 2, 2) };
      return squarify(inside, inner).map(([{ file }, place]) => tile(file, place));
    },
  );
  tiles[0].tabIndex = 0;
  map.replaceChildren(...tiles);
}

function startMap() {
  const map = byId("map");
  if (!map) return;
  new ResizeObserver(() => drawMap(map)).observe(map);
  map.addEventListener("keydown", (event) => {
    const { nextSibling: next, previousSibling: previous } = event.target;
    const wanted = { ArrowRight: next, ArrowDown: next, ArrowLeft: previous, ArrowUp: previous }[event.key];
    if (wanted !== undefined) event.preventDefault();
    wanted?.focus();
  });
}
