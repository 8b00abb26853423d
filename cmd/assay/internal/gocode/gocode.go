// Package gocode spells names, literals and files of Go source.
package gocode

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/build"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/mod/module"

	"github.com/assay-pipeline/assay/internal/dag"
)

var initialisms = strings.Fields("api csv html http id ip json sku sql uri url utc uuid")

func words(name string) []string {
	return strings.FieldsFunc(dag.SnakeCase(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func camel(words []string) string {
	var out strings.Builder
	for _, word := range words {
		_, first := utf8.DecodeRuneInString(word)
		if slices.Contains(initialisms, word) {
			first = len(word)
		}
		out.WriteString(strings.ToUpper(word[:first]) + word[first:])
	}
	return out.String()
}

// Exported makes an exported identifier of any name: order_id is OrderID.
func Exported(name string) string {
	id := camel(words(name))
	if !token.IsExported(id) {
		return "X" + id
	}
	return id
}

// Unexported makes an unexported identifier of any name. It may be a keyword; see [Scope.Claim].
func Unexported(name string) string {
	parts := words(name)
	if len(parts) == 0 || !token.IsIdentifier(parts[0]+"_") {
		return "x" + camel(parts)
	}
	return parts[0] + camel(parts[1:])
}

// Scope is the identifiers that are taken.
type Scope map[string]bool

// Claim takes the first free identifier of: wanted, wanted with the suffix, and that with a number.
func (s Scope) Claim(wanted, suffix string) string {
	id := wanted
	for i := 1; s[id] || token.IsKeyword(id) || types.Universe.Lookup(id) != nil; i++ {
		if id = wanted + suffix; i > 1 {
			id += strconv.Itoa(i)
		}
	}
	s[id] = true
	return id
}

var unsafeInFileName = regexp.MustCompile(`[^a-z0-9]+`)

// Slug reduces a name to lower-case ASCII letters and digits, and underscores between them.
func Slug(name string) string {
	return strings.Trim(unsafeInFileName.ReplaceAllString(strings.ToLower(name), "_"), "_")
}

// FileStem makes a file's name, without extension, that every system stores and that Go neither
// takes for a test nor limits to one platform.
func FileStem(name string) string {
	stem := Slug(name)
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	everywhere, _ := nowhere.MatchFile(".", stem+".go")
	if !everywhere || strings.HasSuffix(stem, "_test") || module.CheckFilePath(stem+".go") != nil {
		return strings.TrimPrefix(stem+"_model", "_")
	}
	return stem
}

// String spells text on one line, as a raw string where that saves escapes.
func String(text string) string {
	if strings.ContainsAny(text, `"\`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// Strings spells texts as arguments.
func Strings(texts ...string) string {
	spelt := make([]string, len(texts))
	for i, text := range texts {
		spelt[i] = String(text)
	}
	return strings.Join(spelt, ", ")
}

var notRaw = regexp.MustCompile("[`\r\x00\uFEFF]+")

// Raw spells text with its line breaks as they are.
func Raw(text string) string {
	spliced := notRaw.ReplaceAllStringFunc(text, func(s string) string { return "` + " + strconv.Quote(s) + " + `" })
	return strings.TrimSuffix(strings.TrimPrefix("`"+spliced+"`", "`` + "), " + ``")
}

// Block is [Raw] for text that may start on a line of its own, as SQL may.
func Block(text string) string {
	if strings.Contains(text, "\n") {
		text = "\n" + text
	}
	return Raw(text)
}

// Tag spells a struct tag from keys and values, leaving out the empty ones.
func Tag(pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			parts = append(parts, pair[0]+":"+strings.ReplaceAll(strconv.Quote(pair[1]), "`", `\x60`))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "`" + strings.Join(parts, " ") + "`"
}

// Comment turns each line of text into a comment.
func Comment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		out.WriteString("// " + strings.Join(strings.Fields(strings.Map(printable, line)), " ") + "\n")
	}
	return out.String()
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

// Call spells a call, with an argument to a line when they do not fit on one.
func Call(function string, arguments ...string) string {
	line := strings.Join(arguments, ", ")
	if len(arguments) > 1 && (len(line) > 90 || strings.Contains(line, "\n")) {
		return function + "(\n" + strings.Join(arguments, ",\n") + ",\n)"
	}
	return function + "(" + line + ")"
}

// File formats declarations as a file, importing those of the packages, given by name, that they use.
func File(pkg, declarations string, packages map[string]string) ([]byte, error) {
	clause := "package " + pkg + "\n\n"
	parsed, err := parser.ParseFile(token.NewFileSet(), "", clause+declarations, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for node := range ast.Preorder(parsed) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && packages[id.Name] != "" {
				used[packages[id.Name]] = true
			}
		}
	}
	var standard, others bytes.Buffer
	for _, path := range slices.Sorted(maps.Keys(used)) {
		if first, _, _ := strings.Cut(path, "/"); strings.Contains(first, ".") || path == packages["models"] {
			fmt.Fprintf(&others, "%q\n", path)
		} else {
			fmt.Fprintf(&standard, "%q\n", path)
		}
	}
	switch {
	case len(used) == 1:
		clause += "import " + standard.String() + others.String() + "\n"
	case len(used) > 1:
		clause += "import (\n" + standard.String() + "\n" + others.String() + ")\n\n"
	}
	return format.Source([]byte(clause + declarations))
}
