package seed

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns the file as UTF-8 with "\n" for every line break, inside quotes too, so that a
// checkout on Windows loads the same values.
func readText(fsys fs.FS, path, label string) (string, error) {
	named, name := encoding.Nop, "UTF-8"
	if label != "" {
		var err error
		if named, err = htmlindex.Get(label); err != nil {
			return "", fmt.Errorf(`%s: dsl.Encoding(%q) is not known; use a name such as "windows-1252", "utf-16le" or "shift_jis"`, path, label)
		}
		name = label
	}
	file, err := fsys.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > MaxBytes {
		return "", fmt.Errorf("%s: the file is over the limit of %d MB for a seed; load it as a source instead", path, MaxBytes>>20)
	}

	var decoded strings.Builder
	decoded.Grow(int(info.Size()))
	_, err = io.Copy(&decoded, transform.NewReader(file, transform.Chain(unicode.BOMOverride(named.NewDecoder()), encoding.UTF8Validator)))
	text := strings.ReplaceAll(strings.ReplaceAll(decoded.String(), "\r\n", "\n"), "\r", "\n")

	notText := func(at int) error {
		return fmt.Errorf(`%s:%s: the text is not valid %s; save the file as UTF-8, or name its encoding, as in dsl.Encoding("windows-1252")`, path, position(text, at), name)
	}
	switch zero, replaced := strings.IndexByte(text, 0), strings.IndexRune(text, utf8.RuneError); {
	case zero >= 0:
		return "", fmt.Errorf(`%s:%s: a zero byte is not text; save a workbook as CSV, or for UTF-16 with no byte-order mark add dsl.Encoding("utf-16le")`, path, position(text, zero))
	case replaced >= 0 && label != "": // what a named decoder writes for bytes that it cannot read
		return "", notText(replaced)
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", notText(len(text))
	}
	return text, err
}

// position spells an offset as an editor does, line:character.
func position(text string, offset int) string {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%d:%d", strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1)
}
