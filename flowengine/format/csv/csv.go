// Package csv owns CSV: finding a file's header and separator, telling where its records
// end, turning them into column batches, and writing batches back out. How a value is
// spelled is package column's job.
//
// Quotes are put on and taken off by encoding/csv. That allocates for each record, so
// records in which nothing is escaped are only cut into fields (layout.go).
package csv

import "time"

// Options say what a file cannot show by itself. The zero Options are the defaults.
type Options struct {
	// Delimiter is 0 for the one that the header shows, or else a comma.
	Delimiter byte
	// NoHeader takes the fields in the order of the columns.
	NoHeader bool
	// Null is a spelling of NULL. An empty field is always read as one.
	Null string

	// SkipLines is how many are passed over at the start of a file.
	SkipLines int
	// NoQuotes makes a quote a character like any other.
	NoQuotes bool
	// Missing lets a header lack columns, and Ragged lets a row have too few or too many fields.
	Missing, Ragged bool
	// Decimal is 0 for a point that no one has vouched for.
	Decimal       byte
	Thousands     string
	DateOrder     DateOrder
	TimestampUnit time.Duration

	// KeepFormulas writes text as it is, even if a spreadsheet would run it.
	KeepFormulas bool
}

// DateOrder says which part of a date comes first. A year of four digits always may.
type DateOrder uint8

// The orders.
const (
	YearFirst DateOrder = iota
	DayFirst
	MonthFirst
)
