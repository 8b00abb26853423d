package seed_test

import (
	"encoding/csv"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay-pipeline/assay/internal/seed"
)

func TestWhatEncodingCSVWritesComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "語", " ", ",", ";", "\t", "|", `"`, "\n", "NULL", "007", "#", `\`}
	for range 500 {
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = []rune(",;\t|")[random.IntN(4)], random.IntN(2) == 0
		order := random.Perm(5)
		write := func(cells ...string) {
			shuffled := make([]string, len(cells))
			for i, to := range order {
				shuffled[to] = cells[i]
			}
			require.NoError(t, w.Write(shuffled))
		}

		write("id", "note", "price", "ratio", "at")
		var want [][]any
		for range random.IntN(8) {
			note := ""
			for range 1 + random.IntN(5) {
				note += pieces[random.IntN(len(pieces))]
			}
			id, ratio := int64(random.Uint64()), random.NormFloat64()*1e6
			price := big.NewRat(int64(random.Uint64()), 100).FloatString(2)
			at := time.UnixMicro(random.Int64N(4e15)).In(time.FixedZone("", (random.IntN(49)-24)*1800))
			write(strconv.FormatInt(id, 10), note, price, fmt.Sprint(ratio), at.Format(time.RFC3339Nano))
			want = append(want, []any{id, note, price, ratio, at.UTC()})
		}
		w.Flush()

		got, err := load(file.String(), "id bigint; note text; price decimal(20,2); ratio double; at timestamp", seed.Options{})
		require.NoError(t, err, file.String())
		require.Equal(t, want, got, file.String())
	}
}

func FuzzLoadGivesWholeRowsOrAPlacedError(f *testing.F) {
	f.Add("n,d,x,at\n1,2.5,1e3,2026-01-02\n")
	f.Add("sep=;\nTitle\nat;n;d;x;note\n3 Apr 2026 2:30 pm;(1.000);1.234,5;inf;\"a\n\"\"\"\n;Total;;;\n")
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := load(text, "n int; d decimal(9,3); x double; at timestamp", seed.Options{})
		if err != nil {
			require.True(t, strings.HasPrefix(err.Error(), "s.csv:"), err.Error())
		}
		for _, row := range rows {
			require.Len(t, row, len(rows[0]))
		}
	})
}

func BenchmarkMillionRows(b *testing.B) {
	const rows = 1_000_000
	for _, style := range []struct{ name, header, row string }{
		{"clean", "id,name,price,ratio,due,paid\n", "%[1]d,item %[1]d,%[2]d.50,0.%[1]d,2026-03-%02[3]d,true\n"},
		{"spreadsheet", "\ufeffID;Name;Price;Ratio;Due;Paid\r\n", "%[1]d;\"item; %[1]d\";1.%03[2]d,50;0,%[1]d;%02[3]d.03.2026;TRUE\r\n"},
	} {
		b.Run(style.name, func(b *testing.B) {
			file := []byte(style.header)
			for i := range rows {
				file = fmt.Appendf(file, style.row, i, i%1000, 1+i%28)
			}
			text := string(file)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				f, err := open(text, "id bigint; name text; price decimal(12,2); ratio double; due date; paid boolean", seed.Options{})
				require.NoError(b, err)
				read := 0
				for _, err := range f.Rows() {
					if read++; err != nil {
						b.Fatal(err)
					}
				}
				require.Equal(b, rows, read)
			}
		})
	}
}
