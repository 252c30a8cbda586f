package operator

import (
	"encoding/binary"
	"encoding/json/v2"
	"slices"
	"time"

	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/flowengine/state"
	"github.com/weirstream/weir/partition"
)

// The spaces of a flow's state, each with one table. docs/formats.md has their bytes.
const (
	// runSpace has a runRecord for each run, and queueSpace the commands of those that have any.
	runSpace state.Space = iota
	queueSpace
	// resumeSpace has when each resume is forgotten, and the resume itself while it waits for a run.
	resumeSpace
)

// The places in the fixed part of a runRecord. A resume's has only the first.
const (
	dueAt     = 0
	startedAt = 8
	changedAt = 16
	shapeAt   = 24
	statusAt  = 32
	flagsAt   = 33
	runWidth  = 34
)

// Shapes returns those of the operator's state.
func (Flow) Shapes() []state.Shape {
	return []state.Shape{runSpace: {Width: runWidth, Tail: true}, queueSpace: {Tail: true}, resumeSpace: {Width: 8, Tail: true}}
}

// statuses has those that are stored, by their number. A run with a queue is running, whatever its record says.
var statuses = []runs.Status{runs.Open, runs.Parked, runs.Finished, runs.Failed, runs.Cancelled}

// The flags of a run.
const (
	completed = 1 << iota
	resultsCut
	// resumable says that it has parked or been resumed, so that someone may ask after it.
	resumable
)

// runRecord is a run as it is stored. Its slices are the table's, until that next changes.
type runRecord struct {
	// due is when it needs a turn or, once it has ended, is forgotten; 0 is never.
	due, started, changed int64
	shape                 uint64
	status                runs.Status
	flags                 byte
	// saved is the flow's own, and parked a JSON object.
	saved, parked, failure, results []byte
}

func (r *runRecord) parts() []*[]byte { return []*[]byte{&r.saved, &r.parked, &r.failure, &r.results} }

func readRun(t *state.Table, e state.Entry) runRecord {
	fixed, tail := t.Value(e), t.Tail(e)
	r := runRecord{
		due: dueOf(t, e), started: int64(le.Uint64(fixed[startedAt:])), changed: int64(le.Uint64(fixed[changedAt:])),
		shape: le.Uint64(fixed[shapeAt:]), status: statuses[fixed[statusAt]], flags: fixed[flagsAt],
	}
	for _, part := range r.parts() {
		*part, tail = cutPart(tail)
	}
	return r
}

func dueOf(t *state.Table, e state.Entry) int64 { return int64(le.Uint64(t.Value(e)[dueAt:])) }

func (r *runRecord) bytes() (value []byte) {
	for _, number := range []uint64{uint64(r.due), uint64(r.started), uint64(r.changed), r.shape} {
		value = le.AppendUint64(value, number)
	}
	value = append(value, byte(slices.Index(statuses, r.status)), r.flags)
	for _, part := range r.parts() {
		value = appendPart(value, *part)
	}
	return value
}

func (r *runRecord) describe(name runs.Name) runs.Run {
	run := runs.Run{
		Name: name, Status: r.status, Error: string(r.failure), Cut: r.flags&resultsCut != 0,
		Started: time.UnixMicro(r.started), Changed: time.UnixMicro(r.changed),
	}
	_ = json.Unmarshal(r.parked, &run.Parked) // With none, it is empty.
	return run
}

// appendCommand leaves out the key, which is that of the row or the entry.
func appendCommand(to []byte, c runs.Command) []byte {
	to = le.AppendUint64(to, c.Origin)
	for _, part := range []string{string(c.Action), c.Run, c.Step, c.Record, c.ID, c.Payload} {
		to = appendPart(to, part)
	}
	return to
}

func readCommand(key string, from []byte) (c runs.Command, rest []byte) {
	c.Key, c.Origin, rest = key, le.Uint64(from), from[8:]
	for _, field := range []*string{(*string)(&c.Action), &c.Run, &c.Step, &c.Record, &c.ID, &c.Payload} {
		var part []byte
		part, rest = cutPart(rest)
		*field = string(part)
	}
	return c, rest
}

func appendPart[T string | []byte](to []byte, part T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(part))), part...)
}

func cutPart(from []byte) (part, rest []byte) {
	size, n := binary.Uvarint(from)
	return from[n:][:size:size], from[n+int(size):]
}

// entryKey is the key of a run's record and of its queue. That of a resume has its digest after it.
func entryKey(n runs.Name) (key []byte, route int) {
	key = partition.AppendText(make([]byte, 0, len(n.Key)+len(n.Run)+16), []byte(n.Key))
	return partition.AppendText(key, []byte(n.Run)), len(key)
}

func nameOf(entryKey []byte) runs.Name {
	r := partition.KeyReader(entryKey)
	return runs.Name{Key: string(r.Text(nil)), Run: string(r.Text(nil))}
}
