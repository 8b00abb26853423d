// Package sqlscan finds names in SQL text by its tokens. It does not parse or validate SQL.
package sqlscan

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

type kind uint8

const (
	word   kind = iota // keyword, bare name or number
	quoted             // quoted name
	text               // string literal
	symbol
)

type token struct {
	// value is in lower case and without quotes.
	value  string
	offset int
	kind   kind
}

func (t token) is(value string) bool { return t.value == value && (t.kind == word || t.kind == symbol) }
func (t token) isName() bool         { return t.kind == word || t.kind == quoted }

// Script is tokenized SQL.
type Script struct {
	source string
	tokens []token
}

// Scan tokenizes SQL. With backslashEscapes it follows Databricks, otherwise DuckDB.
func Scan(sql string, backslashEscapes bool) (Script, error) {
	s := Script{source: sql, tokens: make([]token, 0, len(sql)/3+4)}
	for i := 0; i < len(sql); {
		c, rest := sql[i], sql[i:]
		size := 1
		switch {
		case c <= ' ':
		case strings.HasPrefix(rest, "--"):
			size = lineCommentLength(rest, backslashEscapes)
		case strings.HasPrefix(rest, "/*"):
			if size = commentLength(rest); size < 0 {
				return s, errors.New("a /* comment is never closed")
			}
		case c == '\'' || c == '"' || c == '`':
			isText := c == '\'' || c == '"' && backslashEscapes
			escapes := isText && (backslashEscapes && !s.hasPrefix(i, "r") || !backslashEscapes && s.hasPrefix(i, "e"))
			if size = quotedLength(rest, escapes); size < 0 {
				return s, errors.New("a " + string(c) + " is never closed")
			}
			if isText {
				s.add(text, rest[1:size-1], i)
			} else {
				s.add(quoted, strings.ReplaceAll(rest[1:size-1], rest[:1]+rest[:1], rest[:1]), i)
			}
		case c == '$' && dollarTag(rest) != "":
			tag := dollarTag(rest)
			end := strings.Index(rest[len(tag):], tag)
			if end < 0 {
				return s, errors.New("a " + tag + " string is never closed")
			}
			size = end + 2*len(tag)
			s.add(text, "", i)
		case wideSpace(rest) > 0:
			size = wideSpace(rest)
		case isWordByte(c):
			for size < len(rest) && (isWordByte(rest[size]) && wideSpace(rest[size:]) == 0 || rest[size] == '$') {
				size++
			}
			// The dot of "100." is the number's, and does not qualify the next word.
			if strings.HasPrefix(rest[size:], ".") && strings.Trim(rest[:size], "0123456789") == "" {
				size++
			}
			s.add(word, rest[:size], i)
		default:
			s.add(symbol, rest[:1], i)
		}
		i += size
	}
	return s, nil
}

func (s *Script) add(k kind, value string, offset int) {
	s.tokens = append(s.tokens, token{strings.ToLower(value), offset, k})
}

// hasPrefix reports whether the string at offset has a one-letter prefix, as in e'\n'.
func (s *Script) hasPrefix(offset int, letter string) bool {
	if len(s.tokens) == 0 {
		return false
	}
	last := s.tokens[len(s.tokens)-1]
	return last.is(letter) && last.offset == offset-1
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// wideSpace returns the length of the space beyond ASCII that s starts with, or 0. SQL pasted from
// a web page has them, and engines skip them.
func wideSpace(s string) int {
	if s[0] < utf8.RuneSelf {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(s); unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' {
		return size
	}
	return 0
}

// lineCommentLength follows Databricks in letting a backslash carry a comment over to the next line.
func lineCommentLength(s string, backslashEscapes bool) int {
	for i := range len(s) {
		if s[i] == '\r' || s[i] == '\n' && (!backslashEscapes || s[i-1] != '\\') {
			return i
		}
	}
	return len(s)
}

func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func quotedLength(s string, escapes bool) int {
	for i := 1; i < len(s); i++ {
		switch {
		case escapes && s[i] == '\\':
			i++
		case s[i] == s[0] && i+1 < len(s) && s[i+1] == s[0]:
			i++
		case s[i] == s[0]:
			return i + 1
		}
	}
	return -1
}

// dollarTag returns the $tag$ that s starts with, if any.
func dollarTag(s string) string {
	for i := 1; i < len(s); i++ {
		if s[i] == '$' {
			return s[:i+1]
		}
		if !isWordByte(s[i]) {
			break
		}
	}
	return ""
}

// Fragment returns the text with its closing semicolons blanked, so that it can stand between
// parentheses on lines of its own. It refuses text that would break out of them.
func (s Script) Fragment() (string, error) {
	tokens, source := s.tokens, s.source
	for len(tokens) > 0 && tokens[len(tokens)-1].is(";") {
		at := tokens[len(tokens)-1].offset
		source, tokens = source[:at]+" "+source[at+1:], tokens[:len(tokens)-1]
	}
	if len(tokens) == 0 {
		return "", errors.New("it is empty")
	}
	depth := 0
	for _, t := range tokens {
		switch {
		case t.is(";"):
			return "", errors.New("it holds more than one statement")
		case t.is("("):
			depth++
		case t.is(")"):
			if depth--; depth < 0 {
				return "", errors.New("a ) has no matching (")
			}
		}
	}
	if depth > 0 {
		return "", errors.New("a ( is never closed")
	}
	return source, nil
}

// HasName reports whether any of the lower-case names occurs as a keyword or identifier.
func (s Script) HasName(names ...string) bool {
	for _, t := range s.tokens {
		for _, name := range names {
			if t.isName() && t.value == name {
				return true
			}
		}
	}
	return false
}

// Volatile reports whether the text can give other rows on the same inputs: it reads the clock,
// random numbers, the session or files.
func (s Script) Volatile() bool {
	for i, t := range s.tokens {
		called := s.at(i + 1).is("(")
		if t.kind == word && (volatileWords[t.value] || called && (volatileCalls[t.value] || strings.HasPrefix(t.value, "read_") || strings.HasPrefix(t.value, "ai_"))) {
			return true
		}
		if t.is("using") && s.at(i+1).is("sample") || t.kind == text && clockStrings[t.value] {
			return true
		}
	}
	return false
}

var (
	volatileWords = set("current_date current_time current_timestamp localtime localtimestamp current_user session_user tablesample")
	// Databricks casts these to a date or time by the clock.
	clockStrings  = set("now today yesterday tomorrow")
	volatileCalls = set("now today curdate getdate get_current_time get_current_timestamp current_localtime current_localtimestamp " +
		"transaction_timestamp unix_timestamp age ago random rand randn randstr uniform shuffle uuid uuidv4 uuidv7 gen_random_uuid " +
		"nextval currval getenv getvariable monotonically_increasing_id user is_member is_account_group_member")
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		members[w] = true
	}
	return members
}

// at returns the token at i, or one that matches nothing.
func (s Script) at(i int) token {
	if i < 0 || i >= len(s.tokens) {
		return token{kind: text}
	}
	return s.tokens[i]
}
