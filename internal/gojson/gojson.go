// Package gojson owns how the values of a user's Go types are spelled as JSON, in offers,
// results and checkpoints, and which types survive that.
package gojson

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"strconv"
	"time"
)

// Exact are the options under which a value comes back as it was, and equal ones are spelled alike.
var Exact = json.JoinOptions(
	jsonv1.FormatDurationAsNano(true), json.Deterministic(true), json.FormatNilMapAsNull(true), json.FormatNilSliceAsNull(true),
	json.WithMarshalers(json.JoinMarshalers(json.MarshalToFunc(writeInfinite[float64]), json.MarshalToFunc(writeInfinite[float32]))),
	json.WithUnmarshalers(infinites),
)

// Whole is Exact for saved state, in which omitempty leaves out a pointer only if it is nil.
var Whole = json.JoinOptions(Exact, jsonv1.OmitEmptyWithLegacySemantics(true))

// Lenient reads what people and SQL write too: names in any case and with or without
// underscores, and times with no zone, which are UTC.
var Lenient = json.JoinOptions(Exact, json.MatchCaseInsensitiveNames(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(infinites, json.UnmarshalFromFunc(readTime))))

var infinites = json.JoinUnmarshalers(json.UnmarshalFromFunc(readInfinite[float64]), json.UnmarshalFromFunc(readInfinite[float32]))

// writeInfinite spells the floats that JSON has no number for, such as a minimum's start, as strings.
func writeInfinite[F float32 | float64](e *jsontext.Encoder, f F) error {
	if !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) {
		return errors.ErrUnsupported
	}
	return e.WriteToken(jsontext.Float(float64(f)))
}

func readInfinite[F float32 | float64](d *jsontext.Decoder, f *F) error {
	if d.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	value, err := strconv.ParseFloat(token.String(), 64)
	*f = F(value)
	return errors.Unwrap(err)
}

func readTime(d *jsontext.Decoder, t *time.Time) error {
	if d.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	var first error
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly} {
		if *t, err = time.Parse(layout, token.String()); err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// Cell is the row of a type that has no fields to be columns.
type Cell[T any] struct {
	Value T `json:"value"`
}
