package sqltype

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

var sized = regexp.MustCompile(`^([a-z0-9_ ]+?)\s*(?:\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\))?$`)

var otherText = regexp.MustCompile(`(?s)^(enum\s*\(.*\)|(string|varchar) collate [\w.]+)$`)

var byName = func() map[string]Type {
	types := map[string]Type{}
	for t, names := range map[Type]string{
		{Family: Text}:               "varchar,string,text,char,character,character varying,bpchar",
		{Family: Integer, Bits: 8}:   "tinyint,utinyint,byte,int1",
		{Family: Integer, Bits: 16}:  "smallint,usmallint,short,int2",
		{Family: Integer, Bits: 32}:  "integer,uinteger,int,int4",
		{Family: Integer, Bits: 64}:  "bigint,ubigint,long,int8",
		{Family: Integer, Bits: 128}: "hugeint,uhugeint",
		{Family: Float, Bits: 32}:    "float,real,float4",
		{Family: Float, Bits: 64}:    "double,double precision,float8",
		{Family: Boolean}:            "boolean,bool",
		{Family: Date}:               "date",
		{Family: Decimal}:            "decimal,numeric,dec",
		{Family: Binary}:             "blob,binary,bytea,varbinary",
		{Family: Timestamp}: "timestamp,datetime,timestamptz,timestamp with time zone,timestamp without time zone," +
			"timestamp_ntz,timestamp_ltz,timestamp_s,timestamp_ms,timestamp_ns",
	} {
		for name := range strings.SplitSeq(names, ",") {
			types[name] = t
		}
	}
	return types
}()

// Parse reads a type as DuckDB or Databricks spells it. What it does not know is of family Other.
func Parse(sql string) Type {
	lower := strings.ToLower(strings.TrimSpace(sql))
	t, known := byName[lower]
	if !known {
		t = Type{Family: Other}
		if m := sized.FindStringSubmatch(lower); m != nil && byName[m[1]].Family != "" {
			t = byName[m[1]]
			if t.Family == Decimal {
				t.Precision, _ = strconv.Atoi(m[2])
				t.Scale, _ = strconv.Atoi(m[3])
			}
		} else if otherText.MatchString(lower) {
			t.Family = Text
		}
	}
	t.SQL = sql
	return t
}

// Width is Bits with its default filled in.
func (t Type) Width() int {
	if t.Bits == 0 {
		return 64
	}
	return t.Bits
}

// Holds reports whether every value of type from can be stored as a t unchanged. Both come from
// one engine.
func (t Type) Holds(from Type) bool {
	// Letter case matters in the members of an enum.
	if t == from || t.SQL != "" && strings.EqualFold(t.SQL, from.SQL) && !strings.Contains(t.SQL, "'") {
		return true
	}
	switch {
	case t.Family == Integer && from.Family == Integer:
		return t.Width() > from.Width() && (!t.unsigned() || from.unsigned())
	case t.Family == Float && from.Family == Float:
		return t.Width() > from.Width()
	case t.Family == Float && from.Family == Integer:
		return t.Width() > from.Width()
	case t.Family == Decimal && from.Family == Decimal:
		return t.Scale >= from.Scale && t.Precision-t.Scale >= from.Precision-from.Scale
	case t.Family == Decimal && from.Family == Integer:
		return t.Precision-t.Scale > from.Width()*3/10 // digits per bit
	case t.Family == Timestamp && from.Family == Timestamp:
		// Sessions are in UTC, so zones do not matter. Nanoseconds reach only from 1677 to 2262.
		return t.Tick() <= from.Tick() && t.Tick() > time.Nanosecond
	case t.Family == Text && from.Family == Text:
		return !strings.Contains(t.SQL, "(")
	}
	return false
}

func (t Type) unsigned() bool { return strings.HasPrefix(strings.ToLower(t.SQL), "u") }

// Tick is the least difference between two values of a date or timestamp type.
func (t Type) Tick() time.Duration {
	if t.Family == Date {
		return 24 * time.Hour
	}
	switch strings.ToLower(t.SQL) {
	case "timestamp_s":
		return time.Second
	case "timestamp_ms":
		return time.Millisecond
	case "timestamp_ns":
		return time.Nanosecond
	}
	return time.Microsecond
}
