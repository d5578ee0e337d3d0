// java Uses.java TREE NAME…: what javac takes each use of the names to mean. See bench/callers.py.
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import java.util.regex.*;
import javax.lang.model.element.*;
import javax.lang.model.type.TypeKind;
import javax.tools.*;

public class Uses {
  static Path tree;
  static Trees trees;

  public static void main(String[] arguments) throws Exception {
    tree = Path.of(arguments[0]);
    var wanted = new HashSet<>(List.of(arguments));
    var compiler = ToolProvider.getSystemJavaCompiler();
    var paths = Files.walk(tree).filter(path -> path.toString().matches(".*(?<!-info)\\.java")).toList();
    var sources = compiler.getStandardFileManager(null, null, null).getJavaFileObjectsFromPaths(paths);
    var options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW", "-encoding", "UTF-8");
    var task = (JavacTask) compiler.getTask(null, null, diagnostic -> {}, options, null, sources);
    var units = task.parse();
    task.analyze();
    trees = Trees.instance(task);
    for (var unit : units) {
      new TreePathScanner<Void, Void>() {
        @Override public Void visitImport(ImportTree node, Void none) {
          return null;
        }

        @Override public Void scan(Tree node, Void none) {
          Name name = node instanceof IdentifierTree each ? each.getName()
              : node instanceof MemberSelectTree each ? each.getIdentifier()
              : node instanceof MemberReferenceTree each ? each.getName() : null;
          if (name != null && wanted.contains(name.toString())) {
            print(name.toString(), new TreePath(getCurrentPath(), node));
          }
          return super.scan(node, none);
        }
      }.scan(new TreePath(unit), null);
    }
  }

  static void print(String name, TreePath use) {
    var unit = use.getCompilationUnit();
    long end = trees.getSourcePositions().getEndPosition(unit, use.getLeaf());
    var meant = trees.getElement(use);
    if (end < 0 || meant == null || meant.asType().getKind() == TypeKind.ERROR) {
      return;
    }
    var row = name + "\t" + place(unit, end - 1) + "\t" + declared(meant, name);
    // `new Client()` means the constructor as well as the class.
    var around = use.getParentPath();
    around = around.getLeaf() instanceof ParameterizedTypeTree ? around.getParentPath() : around;
    var constructor = around.getLeaf() instanceof NewClassTree ? trees.getElement(around) : null;
    System.out.println(constructor == null ? row : row + "\t" + declared(constructor, name));
  }

  /** The place of its name, which annotations may stand above. */
  static String declared(Element element, String name) {
    var path = trees.getPath(element);
    if (path == null) {
      return "library";
    }
    var unit = path.getCompilationUnit();
    int start = (int) trees.getSourcePositions().getStartPosition(unit, path.getLeaf());
    try {
      var found = Pattern.compile("(?<= )" + Pattern.quote(name) + "\\b").matcher(unit.getSourceFile().getCharContent(true));
      return place(unit, found.find(Math.max(start, 0)) ? found.start() : start);
    } catch (java.io.IOException error) {
      throw new java.io.UncheckedIOException(error);
    }
  }

  static String place(CompilationUnitTree unit, long offset) {
    return tree.relativize(Path.of(unit.getSourceFile().toUri())) + ":" + unit.getLineMap().getLineNumber(offset);
  }
}
