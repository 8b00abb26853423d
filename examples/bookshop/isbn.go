package main

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/assay-pipeline/assay/dsl"
)

type bookISBN struct {
	dsl.Relation
	BookID dsl.Col[BookID]
	ISBN13 dsl.Col[string] `col:"isbn13" doc:"13 digits; NULL when the catalogue's number is missing or mistyped."`
}

var BookISBNs = dsl.Model("book_isbns", func(m *bookISBN) dsl.Def {
	return dsl.OneRowPer("book on sale", m.BookID).
		Layer(marts).
		Test(m.ISBN13.Unique()).
		With("books", StgBooks).
		Go(dsl.Func(normalizeISBNs))
})

type typedISBN struct {
	BookID BookID
	ISBN   *string
}

type normalISBN struct {
	BookID BookID
	ISBN13 *string `col:"isbn13"`
}

func normalizeISBNs(ctx context.Context, in *dsl.Inputs, emit func(normalISBN) error) error {
	for book, err := range dsl.Read[typedISBN](ctx, in, StgBooks) {
		if err != nil {
			return err
		}
		row := normalISBN{BookID: book.BookID}
		if book.ISBN != nil {
			if isbn, valid := toISBN13(*book.ISBN); valid {
				row.ISBN13 = &isbn
			}
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}

var (
	isbn10     = regexp.MustCompile(`^\d{9}[\dX]$`)
	isbn13     = regexp.MustCompile(`^97[89]\d{10}$`)
	separators = strings.NewReplacer("-", "", " ", "")
)

// toISBN13 reads an ISBN of either length, and says whether its check digit is right.
func toISBN13(typed string) (string, bool) {
	digits := separators.Replace(strings.ToUpper(typed))
	if !isbn10.MatchString(digits) {
		return digits, isbn13.MatchString(digits) && digits == withCheckDigit(digits[:12])
	}
	sum := 0
	for i, digit := range digits {
		sum += (10 - i) * strings.IndexRune("0123456789X", digit)
	}
	return withCheckDigit("978" + digits[:9]), sum%11 == 0
}

func withCheckDigit(twelve string) string {
	sum := 0
	for i, digit := range twelve {
		sum += int(digit-'0') * (1 + i%2*2)
	}
	return twelve + strconv.Itoa((10-sum%10)%10)
}
