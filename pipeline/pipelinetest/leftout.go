package pipelinetest

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/assay-pipeline/assay/dsl"
	"github.com/assay-pipeline/assay/internal/dag"
)

// NothingLeftOut fails if a package-level variable of the packages that a pattern such as "./..."
// matches declares a model, source, metric or other item that none of the projects reaches. Go
// compiles such a variable without complaint, and it would never be built.
//
// A call that makes several items, as a loop does, passes if one of them is reached.
func NothingLeftOut(t testing.TB, pattern string, project dsl.Project, more ...dsl.Project) {
	t.Helper()
	reached := map[dag.Pos]bool{}
	for _, p := range append([]dsl.Project{project}, more...) {
		for _, site := range compile(t, p, newSettings(nil)).Project().Declared {
			for pos := range site.Stack {
				reached[pos] = true
			}
		}
	}
	found, err := declarationsIn(pattern)
	if err != nil {
		t.Fatalf("cannot read the packages %s: %v", pattern, err)
	}
	if len(found) == 0 {
		t.Fatalf("the packages %s declare nothing; the pattern is relative to the test's folder", pattern)
	}
	var faults []string
	for _, d := range found {
		if !d.isAmong(reached) {
			faults = append(faults, fmt.Sprintf("%s: %s", d.pos, d.name))
		}
	}
	if len(faults) > 0 {
		t.Errorf("declared but left out of the project; list each in dsl.NewProject, or delete it:\n%s", strings.Join(faults, "\n"))
	}
}

// declaration is a call that makes one or more items.
type declaration struct {
	name     string
	pos      dag.Pos
	lastLine int
	// trimmed is the file's name in a program that was built with -trimpath.
	trimmed string
}

func (d declaration) isAmong(sites map[dag.Pos]bool) bool {
	for line := d.pos.Line; line <= d.lastLine; line++ {
		if sites[dag.Pos{File: d.pos.File, Line: line}] || sites[dag.Pos{File: d.trimmed, Line: line}] {
			return true
		}
	}
	return false
}

var dslPath = reflect.TypeFor[dsl.Project]().PkgPath()

func declarationsIn(pattern string) ([]declaration, error) {
	const mode = packages.NeedName | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	loaded, err := packages.Load(&packages.Config{Mode: mode}, pattern)
	if err != nil {
		return nil, err
	}
	var found []declaration
	for _, pkg := range loaded {
		for _, problem := range pkg.Errors {
			err = errors.Join(err, problem)
		}
		for _, init := range pkg.TypesInfo.InitOrder {
			found = append(found, declarationsOf(pkg, init)...)
		}
	}
	slices.SortFunc(found, func(a, b declaration) int {
		return cmp.Or(cmp.Compare(a.pos.File, b.pos.File), cmp.Compare(a.pos.Line, b.pos.Line))
	})
	return found, err
}

// declarationsOf finds the outermost calls that make items in a variable's initial value.
func declarationsOf(pkg *packages.Package, init *types.Initializer) (found []declaration) {
	ast.Inspect(init.Rhs, func(node ast.Node) bool {
		if _, runsLater := node.(*ast.FuncLit); runsLater {
			return false
		}
		call, isCall := node.(*ast.CallExpr)
		if !isCall || !holdsItem(pkg.TypesInfo.TypeOf(call)) || !makes(pkg, call) {
			return true
		}
		found = append(found, declare(pkg, init.Lhs[0].Name(), call.Pos(), call.End()))
		return false
	})
	return found
}

func declare(pkg *packages.Package, variable string, from, to token.Pos) declaration {
	start := pkg.Fset.Position(from)
	return declaration{
		name:     pkg.Name + "." + variable,
		pos:      dag.Pos{File: filepath.ToSlash(start.Filename), Line: start.Line},
		lastLine: pkg.Fset.Position(to).Line,
		trimmed:  path.Join(pkg.PkgPath, filepath.Base(start.Filename)),
	}
}

// makes tells a call that makes items from one that passes on items made elsewhere: a conversion,
// append, slices.Concat, or a method of an item, which refines it.
func makes(pkg *packages.Package, call *ast.CallExpr) bool {
	if pkg.TypesInfo.Types[call.Fun].IsType() {
		return false
	}
	switch callee := typeutil.Callee(pkg.TypesInfo, call).(type) {
	case *types.Builtin:
		return false
	case *types.Func:
		if receiver := callee.Signature().Recv(); receiver != nil && holdsItem(receiver.Type()) {
			return false
		}
		if _, list := pkg.TypesInfo.TypeOf(call).(*types.Slice); list && inLibrary(callee) {
			return false
		}
		// A function that is generic in what it returns knows nothing of items.
		return holdsItem(callee.Origin().Signature().Results())
	}
	return true
}

func inLibrary(o types.Object) bool { return strings.HasPrefix(o.Pkg().Path(), dslPath) }

// holdsItem reports whether a type is a dsl.Item or a collection of them.
func holdsItem(t types.Type) bool { return reachesItem(t, map[types.Type]bool{}) }

func reachesItem(t types.Type, seen map[types.Type]bool) bool {
	if t == nil || seen[t] {
		return false
	}
	seen[t] = true
	for method := range types.NewMethodSet(t).Methods() {
		if method.Obj().Name() == "collect" && inLibrary(method.Obj()) {
			return true
		}
	}
	var parts []*types.Var
	switch t := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		return reachesItem(t.Elem(), seen)
	case *types.Tuple:
		parts = slices.Collect(t.Variables())
	case *types.Struct:
		parts = slices.Collect(t.Fields())
	}
	return slices.ContainsFunc(parts, func(part *types.Var) bool {
		// The library's builders hold items in their hidden fields, but are none.
		hidden := part.IsField() && !part.Exported() && inLibrary(part)
		return !hidden && reachesItem(part.Type(), seen)
	})
}
