// Package runs owns what is said to and about the runs of a flow on a cluster: the commands
// in its inbox, and the questions that list them. Running them is package operator's job.
package runs

import (
	"encoding/json/jsontext"
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Action is what a command does. Its values are stored.
type Action string

// The actions.
const (
	// Offer starts a run with Payload's records, and completes it. One for a run that exists is a repeat.
	Offer Action = "offer"
	// Add gives Payload's records to a run that stays open, and starts it if there is none.
	Add Action = "add"
	// Complete says that no more will be added.
	Complete Action = "complete"
	// Resume releases records at the block named by Step, with Payload as the value.
	Resume Action = "resume"
	// Cancel ends a run.
	Cancel Action = "cancel"
	// Feed gives a row of the flow's query to its key's run, and Expire says that a deadline
	// has come. Neither is ever in an inbox.
	Feed   Action = "feed"
	Expire Action = "expire"
)

// FedRun is the id of each key's run that the flow's query feeds.
const FedRun = "table"

// The limits of a command.
const (
	// MaxName is the most bytes in a key, a run's id, a step's name, a record's key or a command's id.
	MaxName = 1024
	// MaxPayload is the most bytes in a payload.
	MaxPayload = 4 << 20
)

// Command is a row of a flow's inbox. Its JSON is a stored format.
type Command struct {
	// Key picks the partition, and Run is an id within the key. A resume or a cancel
	// with no Run is for all of the key's open runs.
	Key    string `json:"key"`
	Run    string `json:"run,omitempty"`
	Action Action `json:"action"`
	// Step names the block to resume, or the step to offer to if that is not the first.
	Step string `json:"step,omitempty"`
	// Payload is JSON: any number of records with white space between, or a resume's one value.
	Payload string `json:"payload,omitempty"`
	// Record narrows a resume to the records that have this key at their block.
	Record string `json:"record,omitempty"`
	// ID tells a resume from an equal one before it, which it would otherwise repeat.
	ID string `json:"id,omitempty"`
	// Origin is the same each time that the command is read. It is no column of the inbox.
	Origin uint64 `json:"-"`
}

// Digest is the same for resumes that are equal, whatever their key and run. It is stored.
func (c Command) Digest() uint64 {
	value := jsontext.Value(c.Payload)
	_ = value.Format(jsontext.ReorderRawObjects(true)) // What is not JSON stays as it is.
	return xxhash.Sum64(fmt.Appendf(nil, "%q %q %q %s", c.Step, c.Record, c.ID, value))
}

// InboxColumns are those of an inbox, in the order of Command's fields. All are VARCHAR,
// and the first is the table's key.
var InboxColumns = []string{"key", "run", "action", "step", "payload", "record", "id"}

// Inbox returns the name of the grpc table that holds a flow's commands.
func Inbox(flow string) string { return flow + "_inbox" }
