// node uses.cjs TREE NAME…: what TypeScript takes each use of the names to mean. See bench/callers.py.
const path = require("path");
const ts = require("typescript");

const [tree, ...names] = process.argv.slice(2);
const wanted = new Set(names);
const config = ts.readConfigFile(path.join(tree, "tsconfig.json"), ts.sys.readFile).config ?? {};
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, tree);
const files = ts.sys.readDirectory(tree, [".ts", ".tsx"]);
const program = ts.createProgram(files, { ...options, noEmit: true, types: [] });
const checker = program.getTypeChecker();

function place(node) {
  const file = node.getSourceFile();
  return `${path.relative(tree, file.fileName)}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
}

function visit(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node) || ts.isJsxClosingElement(node)) return;
  if (ts.isExportAssignment(node) && ts.isIdentifier(node.expression)) return;
  if ((ts.isIdentifier(node) || ts.isPrivateIdentifier(node)) && wanted.has(node.text)) {
    const isShorthand = ts.isShorthandPropertyAssignment(node.parent);
    let symbol = isShorthand ? checker.getShorthandAssignmentValueSymbol(node.parent) : checker.getSymbolAtLocation(node);
    if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    const meant = (symbol?.declarations ?? []).map((each) => each.name ?? each);
    if (meant.length && !meant.includes(node)) console.log([node.text, place(node), ...meant.map(place)].join("\t"));
  }
  ts.forEachChild(node, visit);
}

for (const file of files) visit(program.getSourceFile(file));
