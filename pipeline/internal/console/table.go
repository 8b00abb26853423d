package console

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

// A cell wider than this overflows its column, so that one long value does not pad every row.
const widestColumn = 100

// layout is the columns of a table. Its cells are already safe to show.
type layout struct {
	widths []int
	right  []bool
}

func measure(header []string, rows [][]string) layout {
	l := layout{widths: make([]int, len(header)), right: make([]bool, len(header))}
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			l.widths[i] = max(l.widths[i], min(runewidth.StringWidth(cell), widestColumn))
		}
	}
	return l
}

func (l layout) head(header []string) string {
	rules := make([]string, len(header))
	for i, width := range l.widths {
		rules[i] = strings.Repeat("-", width)
	}
	return l.line(header) + l.line(rules)
}

func (l layout) line(cells []string) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		switch {
		case l.right[i]:
			cell = runewidth.FillLeft(cell, l.widths[i])
		case i < len(cells)-1:
			cell = runewidth.FillRight(cell, l.widths[i])
		}
		padded[i] = cell
	}
	return strings.Join(padded, "  ") + "\n"
}

// Table lays out text in columns under a header. Each row has as many cells as the header.
func Table(header []string, rows [][]string) string {
	header, safe := lines(header), make([][]string, len(rows))
	for i, row := range rows {
		safe[i] = lines(row)
	}
	l := measure(header, safe)
	var b strings.Builder
	b.WriteString(l.head(header))
	for _, row := range safe {
		b.WriteString(l.line(row))
	}
	return b.String()
}

func lines(cells []string) []string {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = Line(cell)
	}
	return safe
}
