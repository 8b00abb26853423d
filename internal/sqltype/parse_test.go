package sqltype

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestParseReadsBothEnginesSpellings(t *testing.T) {
	for sql, want := range map[string]Type{
		"VARCHAR":                   {Family: Text},
		"varchar (20)":              {Family: Text},
		"string collate UTF8_LCASE": {Family: Text},
		"ENUM('a', 'b)')":           {Family: Text},
		"TINYINT":                   {Family: Integer, Bits: 8},
		" int ":                     {Family: Integer, Bits: 32},
		"UBIGINT":                   {Family: Integer, Bits: 64},
		"HUGEINT":                   {Family: Integer, Bits: 128},
		"FLOAT":                     {Family: Float, Bits: 32},
		"double precision":          {Family: Float, Bits: 64},
		"DECIMAL(12,2)":             {Family: Decimal, Precision: 12, Scale: 2},
		"numeric( 38 , 0 )":         {Family: Decimal, Precision: 38},
		"decimal(5)":                {Family: Decimal, Precision: 5},
		"boolean":                   {Family: Boolean},
		"DATE":                      {Family: Date},
		"TIMESTAMP WITH TIME ZONE":  {Family: Timestamp},
		"timestamp_ntz":             {Family: Timestamp},
		"timestamp(3)":              {Family: Timestamp},
		"BLOB":                      {Family: Binary},
		"VARCHAR[]":                 {Family: Other},
		"DECIMAL(12,2)[]":           {Family: Other},
		"ENUM('a')[]":               {Family: Other},
		"array<int>":                {Family: Other},
		"STRUCT(a INTEGER)":         {Family: Other},
		"TIME":                      {Family: Other},
		"interval day":              {Family: Other},
	} {
		want.SQL = sql
		assert.Equal(t, want, Parse(sql))
	}
}

func TestHoldsOnlyWhatLosesNothing(t *testing.T) {
	widenings := [][2]string{
		{"INTEGER", "BIGINT"}, {"UINTEGER", "BIGINT"}, {"UTINYINT", "USMALLINT"}, {"FLOAT", "DOUBLE"},
		{"INTEGER", "DOUBLE"}, {"SMALLINT", "FLOAT"}, {"INTEGER", "DECIMAL(12,2)"}, {"UBIGINT", "DECIMAL(20,0)"},
		{"DECIMAL(10,2)", "DECIMAL(11,3)"}, {"TIMESTAMP_MS", "TIMESTAMP"}, {"varchar(5)", "string"}, {"ENUM('a')", "VARCHAR"},
	}
	for _, pair := range widenings {
		narrow, wide := Parse(pair[0]), Parse(pair[1])
		assert.True(t, wide.Holds(narrow), "%s holds %s", wide, narrow)
		assert.False(t, narrow.Holds(wide), "%s holds %s", narrow, wide)
	}
	neither := [][2]string{
		{"INTEGER", "UINTEGER"}, {"TINYINT", "UBIGINT"}, {"BIGINT", "DOUBLE"}, {"INTEGER", "FLOAT"}, {"INTEGER", "DECIMAL(11,2)"},
		{"HUGEINT", "DECIMAL(38,0)"}, {"DECIMAL(10,2)", "DECIMAL(10,3)"}, {"DECIMAL(10,2)", "DOUBLE"}, {"TIMESTAMP", "TIMESTAMP_NS"},
		{"ENUM('a')", "ENUM('A')"}, {"INTEGER", "VARCHAR"}, {"INTEGER[]", "VARCHAR[]"},
	}
	for _, pair := range neither {
		a, b := Parse(pair[0]), Parse(pair[1])
		assert.False(t, a.Holds(b) || b.Holds(a), "%s and %s", a, b)
	}
	for _, pair := range [][2]string{{"uuid", "UUID"}, {"TIMESTAMP_NS", "TIMESTAMP_NS"}, {"TIMESTAMP", "TIMESTAMP WITH TIME ZONE"}} {
		a, b := Parse(pair[0]), Parse(pair[1])
		assert.True(t, a.Holds(b) && b.Holds(a), "%s and %s", a, b)
	}
}
