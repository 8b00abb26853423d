package dag

import (
	"strings"
	"unicode"
)

// SnakeCase is the column that a Go field names. It keeps initialisms whole: HTTPCode is http_code,
// and OrderIDs is order_ids.
func SnakeCase(name string) string {
	runes := []rune(name)
	var out strings.Builder
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && runes[i-1] != '_' {
			startsWord := i+1 < len(runes) && unicode.IsLower(runes[i+1])
			plural := startsWord && runes[i+1] == 's' && (i+2 == len(runes) || !unicode.IsLower(runes[i+2]))
			if !unicode.IsUpper(runes[i-1]) || startsWord && !plural {
				out.WriteByte('_')
			}
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}
