package client

import (
	"errors"
	"fmt"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/internal/route"
)

// ErrRefused matches, by errors.Is, the error of a Flush or Close which has stored
// all lines but those in Result.Refused. The Writer is none the worse for it.
var ErrRefused = errors.New("refused")

// Result says what has become of a Writer's lines, which are numbered from 1 across
// all its writes, blank ones too. They fall into three runs:
//
//	1 to Settled                    durable, unless blank or refused
//	Settled+1 to Settled+Unknown    sent, but not answered: each may be stored or not
//	the rest, up to Lines           not stored
type Result struct {
	Lines, Settled, Unknown uint64
	// Stored is the number of durable rows among the settled lines.
	Stored uint64
	// Refused has, in order, the refused lines that no earlier Flush has returned.
	Refused []Refusal
}

// Refusal is a line that does not fit the table, and was not stored.
type Refusal struct {
	Line uint64
	// Column is the one whose value is at fault. It is empty if the line is malformed.
	Column string
	Reason string
}

// Fault returns what is wrong with the line, as "column: reason" or as the reason alone.
func (r Refusal) Fault() string {
	return route.Describe(&weirv1.Refusal{Column: r.Column, Reason: r.Reason})
}

func (r Result) refusalError() error {
	if len(r.Refused) == 0 {
		return nil
	}
	first, others := r.Refused[0], ""
	if len(r.Refused) > 1 {
		others = fmt.Sprintf(", with %d more", len(r.Refused)-1)
	}
	return fmt.Errorf("line %d was %w%s: %s", first.Line, ErrRefused, others, first.Fault())
}
