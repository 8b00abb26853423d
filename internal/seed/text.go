package seed

import (
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readText returns the file as UTF-8 with "\n" for every line break, inside quotes too, so that a
// checkout on Windows loads the same values.
func readText(fsys fs.FS, path, encoding string) (string, error) {
	var decoder transform.Transformer = transform.Nop
	if encoding != "" {
		named, err := htmlindex.Get(encoding)
		if err != nil {
			return "", fmt.Errorf(`%s: dsl.Encoding(%q) is not known; use a name such as "windows-1252", "utf-16le" or "shift_jis"`, path, encoding)
		}
		decoder = named.NewDecoder()
	}
	info, err := fs.Stat(fsys, path)
	if err != nil {
		return "", err
	}
	if info.Size() > MaxBytes {
		return "", fmt.Errorf("%s: the file is over the limit of %d MB for a seed; load it as a source instead", path, MaxBytes>>20)
	}
	raw, err := fs.ReadFile(fsys, path)
	if err != nil {
		return "", err
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), raw)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")

	if at := strings.IndexByte(text, 0); at >= 0 {
		return "", fmt.Errorf(`%s:%s: a zero byte is not text; save a workbook as CSV, or for UTF-16 with no byte-order mark add dsl.Encoding("utf-16le")`, path, position(text, at))
	}
	// A decoder writes U+FFFD for what it cannot read. In plain UTF-8 that is an ordinary character.
	if encoding != "" || !utf8.Valid(raw) {
		if at := strings.IndexRune(text, utf8.RuneError); at >= 0 {
			return "", fmt.Errorf(`%s:%s: the text is not valid %s; save the file as UTF-8, or name its encoding, as in dsl.Encoding("windows-1252")`,
				path, position(text, at), encodingName(encoding))
		}
	}
	return text, nil
}

func encodingName(encoding string) string {
	if encoding == "" {
		return "UTF-8"
	}
	return encoding
}

// position spells an offset as an editor does, line:character.
func position(text string, offset int) string {
	before := text[:offset]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("%d:%d", strings.Count(before, "\n")+1, utf8.RuneCountInString(line)+1)
}
