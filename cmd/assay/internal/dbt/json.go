package dbt

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// Text is any JSON value as text: a string without its quotes, and anything else as it is written.
// Users' YAML decides the type of many values in a manifest.
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = Text(data)
	return nil
}

// Strings is a list, which dbt also lets a user write as its only item.
type Strings []string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Strings) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = []byte("[" + string(data) + "]")
	}
	var items []Text
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		if item != "" {
			*s = append(*s, string(item))
		}
	}
	return err
}

// Ordered is a JSON object whose order matters.
type Ordered[T any] []Entry[T]

// Entry is a member of an [Ordered].
type Entry[T any] struct {
	Key   string
	Value T
}

// UnmarshalJSON implements [json.Unmarshaler].
func (o *Ordered[T]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	if first, err := decoder.Token(); err != nil || first == nil {
		return err
	} else if first != json.Delim('{') {
		return errors.New("an object was expected")
	}
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		entry := Entry[T]{Key: key.(string)}
		if err := decoder.Decode(&entry.Value); err != nil {
			return err
		}
		*o = append(*o, entry)
	}
	return nil
}

// IsSet reports whether a value is anything but absent, null, false, empty, or an object of such values.
func IsSet(value json.RawMessage) bool {
	var members map[string]json.RawMessage
	if json.Unmarshal(value, &members) == nil {
		return slices.ContainsFunc(Sorted(members), IsSet)
	}
	return !slices.Contains([]string{"", "false", `""`, "[]"}, string(bytes.Join(bytes.Fields(value), nil)))
}
