// go run uses.go TREE NAME…: what go/types takes each use of the names to mean. See bench/callers.py.
package main

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	tree     = os.Args[1]
	module   string
	files    = token.NewFileSet()
	standard = importer.Default()
	checked  = map[string]*types.Package{}
)

type fromTree struct{}

func (fromTree) Import(path string) (*types.Package, error) {
	if !strings.HasPrefix(path+"/", module+"/") {
		if strings.Contains(strings.Split(path, "/")[0], ".") {
			return nil, fmt.Errorf("%s is not installed", path)
		}
		return standard.Import(path)
	}
	if checked[path] == nil {
		folder := tree + strings.TrimPrefix(path, module)
		found, _ := build.ImportDir(folder, 0)
		checked[path] = check(path, folder, found.GoFiles, nil)
	}
	return checked[path], nil
}

func check(path, folder string, names []string, info *types.Info) *types.Package {
	var parsed []*ast.File
	for _, name := range names {
		if file, err := parser.ParseFile(files, filepath.Join(folder, name), nil, 0); err == nil {
			parsed = append(parsed, file)
		}
	}
	config := types.Config{Importer: fromTree{}, Error: func(error) {}, IgnoreFuncBodies: info == nil}
	result, _ := config.Check(path, files, parsed, info)
	return result
}

func place(at token.Pos) string {
	position := files.Position(at)
	return fmt.Sprintf("%s:%d", strings.TrimPrefix(position.Filename, tree+"/"), position.Line)
}

func main() {
	manifest, _ := os.ReadFile(filepath.Join(tree, "go.mod"))
	module = string(regexp.MustCompile(`(?m)^module (\S+)`).FindSubmatch(manifest)[1])
	filepath.WalkDir(tree, func(folder string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			return nil
		}
		found, _ := build.ImportDir(folder, 0)
		for _, names := range [][]string{append(found.GoFiles, found.TestGoFiles...), found.XTestGoFiles} {
			info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
			check("checked", folder, names, info)
			for name, meant := range info.Uses {
				if slices.Contains(os.Args[2:], name.Name) {
					fmt.Printf("%s\t%s\t%s\n", name.Name, place(name.Pos()), place(meant.Pos()))
				}
			}
		}
		return nil
	})
}
