package operator

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/partition"
)

// router returns what gives an encoded key the hash that the exchange routes it by.
func (f Flow) router() func(key []byte) uint64 {
	if f.Scheme.Kind == partition.ByHash {
		return partition.Hash
	}
	locate := f.Scheme.Locator()
	return func(key []byte) uint64 {
		// An inbox refuses a key that has no partition, and with a query every key must have one.
		id, _ := locate(key)
		// The key's own hash, scaled into that partition's range and kept off its lower edge.
		hash, _ := bits.Div64(uint64(id), partition.Hash(key)|1<<32, uint64(f.Scheme.Len()))
		return hash
	}
}

// packer turns rows into commands for the exchange.
type packer struct {
	Operator
	env   Env
	route func([]byte) uint64
	out   Batch
	// keys has those of out, as text.
	keys *column.Vector
}

func (f Flow) newPacker(env Env) packer {
	return packer{Operator: env.Next, env: env, route: f.router(), out: NewKeyedBatch(), keys: column.NewVector(column.Of(column.Text))}
}

// add packs a command.
func (p *packer) add(c runs.Command) {
	k := p.out.Keyed()
	start := len(k.Keys.Bytes)
	k.Keys.Bytes = partition.AppendText(k.Keys.Bytes, []byte(c.Key))
	k.Values.Bytes = appendCommand(k.Values.Bytes, c)
	p.out.endKeyed(p.route(k.Keys.Bytes[start:]), 0, 0)
	p.keys.AppendText([]byte(c.Key))
}

func (p *packer) emit() error {
	hashes := p.out.Keyed().Hashes.Ints
	p.env.Sampler.Observe([]*column.Vector{p.keys}, p.out.Len, func(row int) uint64 { return uint64(hashes[row]) })
	p.keys.Reset()
	return p.out.emit(p.env.Next)
}

// PackCommands turns the rows of the inbox, which has runs.InboxColumns, into Keyed ones.
func (f Flow) PackCommands(env Env) Operator { return &commandPacker{f.newPacker(env)} }

type commandPacker struct{ packer }

func (p *commandPacker) Process(b *Batch) error {
	for row := range b.Len {
		text := func(col int) string { return string(b.Cols[col].Text(row)) }
		c := runs.Command{Key: text(0), Run: text(1), Action: runs.Action(text(2)), Step: text(3), Payload: text(4), Record: text(5), ID: text(6)}
		// Anyone may submit to an inbox, past the router's checks.
		if err := c.Check(); err != nil {
			p.env.SetAside(b.Rejection(int32(row), "", err.Error()))
			continue
		}
		if c.Origin = b.Origin.Identify(b.Rows[row]); c.Action == runs.Offer && c.Run == "" {
			c.Run = fmt.Sprintf("%016x", c.Origin)
		}
		p.add(c)
	}
	return p.emit()
}

// PackRows turns the rows of the query into Keyed ones. branch tells the queries of a UNION ALL apart.
func (f Flow) PackRows(branch int, env Env) Operator {
	return &rowPacker{packer: f.newPacker(env), branch: uint64(branch), key: f.Key, name: f.Fields[f.Key].Name, encoder: f.NewEncoder()}
}

type rowPacker struct {
	packer
	key     int
	name    string
	encoder format.Encoder
	lines   []byte
	branch  uint64
	// last identifies the source's row from which the last row came, and repeats counts the rows
	// that it gave before that one, as it does under UNNEST.
	last, repeats uint64
}

// origin returns that of the command for a row, which is spelled as a line.
func (p *rowPacker) origin(b *Batch, row int, line []byte) uint64 {
	// A row that a window or a join has made has no place, and is known by what it says.
	id := xxhash.Sum64(line)
	if b.Origin != nil {
		if id, p.repeats = b.Origin.Identify(b.Rows[row]), p.repeats+1; id != p.last {
			p.last, p.repeats = id, 0
		}
	}
	var all [24]byte
	return xxhash.Sum64(le.AppendUint64(le.AppendUint64(le.AppendUint64(all[:0], id), p.repeats), p.branch))
}

func (p *rowPacker) Process(b *Batch) error {
	p.lines = p.encoder.Encode(p.lines[:0], &b.Batch)
	row, keys := 0, b.Cols[p.key]
	for line := range bytes.Lines(p.lines) {
		var key []byte
		if !keys.Nulls.Has(row) {
			key = keys.Format(nil, row)
		}
		if len(key) == 0 || len(key) > runs.MaxName {
			p.env.SetAside(b.Rejection(int32(row), p.name, fmt.Sprintf("the 'run.key' is NULL, empty or over %d bytes, so the row has no run", runs.MaxName)))
		} else {
			p.add(runs.Command{Key: string(key), Run: runs.FedRun, Action: runs.Feed, Payload: string(line[:len(line)-1]), Origin: p.origin(b, row, line)})
		}
		row++
	}
	return p.emit()
}
