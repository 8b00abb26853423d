package sqlscan

import (
	"slices"
	"testing"
)

func TestChainsPointAtTheirText(t *testing.T) {
	const sql = `from "a ""b""" . İx /* c.d */ "e", 'f.g' h`
	script, err := Scan(sql, false)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, n := range script.Chains() {
		got = append(got, sql[n.Start:n.Ends[len(n.Ends)-1]]+" before "+n.Next[0])
	}
	want := []string{`from before "`, `"a ""b""" . İx before "`, `"e" before ,`, "h before "}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTidyLeavesStringsAlone(t *testing.T) {
	script, err := Scan("\n \nselect  \r\n  \n\n\n'a \n\n\n',\n\n\n$$b \n$$ \n-- c \n", false)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := script.Tidy(), "select\n\n'a \n\n\n',\n\n$$b \n$$\n-- c"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
