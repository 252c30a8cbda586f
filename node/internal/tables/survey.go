package tables

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"slices"

	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// pieceBytes is the size of a piece of a base.
	pieceBytes = 8 << 20
	// maxCuts is how many places to cut at a measuring keeps, evenly spaced.
	maxCuts = 1024
	// maxCutBytes keeps a map within what etcd takes. Rows whose keys share more stay together.
	maxCutBytes = 192
)

// Inspect implements peerv1.TableServiceServer.
func (h *Host) Inspect(ctx context.Context, request *peerv1.InspectRequest) (*peerv1.InspectResponse, error) {
	r, err := h.enter(request.Table)
	if err != nil {
		return nil, err
	}
	defer r.leave()
	if err := r.awaitMap(ctx, request.Revision); err != nil {
		return nil, refusal("node %s: %v", h.Name, err)
	}
	response := r.inspect()
	if request.HotKeys {
		r.addHotKeys(r.current(), response)
	}
	return response, nil
}

func (r *replica) inspect() *peerv1.InspectResponse {
	r.mu.RLock()
	defer r.mu.RUnlock()
	locals := ids(r.layout.locals)
	response := &peerv1.InspectResponse{Ready: true, Indexes: slices.Clone(locals)}
	if r.trouble != nil {
		response.Trouble = valid(r.trouble.Error())
	}
	for _, p := range r.layout.parts {
		lacks := func(id string) bool { return !p.readable || !p.indexed(id) }
		if p.role == owner {
			response.Indexes = slices.DeleteFunc(response.Indexes, lacks)
		} else if p.incoming && (p.fresh.IsZero() || slices.ContainsFunc(locals, lacks)) {
			response.Ready = false
		}
	}
	return response
}

// survey walks a span that the node owns.
func (h *Host) survey(ctx context.Context, table string, span partition.Span, floor uint64, visit func(key, row []byte) bool) (*tablelog.Reader, error) {
	r, err := h.enter(table)
	if err != nil {
		return nil, err
	}
	defer r.leave()
	read, err := r.begin([]partition.Span{span}, needs{})
	if err == nil {
		err = r.reach(read, floor)
	}
	if err == nil {
		err = r.disk.walk(ctx, r.shelf, span, func(key, row []byte) (bool, error) { return visit(key, row), nil })
	}
	if err != nil {
		return nil, err
	}
	return r.log, r.end(ctx, read)
}

// reach fails unless a read's parts have reached an epoch, and then has them catch up.
func (r *replica) reach(read reading, epoch uint64) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	r.mu.RLock()
	behind := slices.ContainsFunc(read.parts, func(s seen) bool { return !s.whole() || s.epoch() < epoch })
	known := !slices.ContainsFunc(read.parts, func(s seen) bool { return s.writable })
	if r.mu.RUnlock(); !behind {
		return nil
	} else if !known {
		r.doubt(r.current())
	}
	return refusal("node %s is catching up", r.host.Name)
}

// Measure implements peerv1.TableServiceServer.
func (h *Host) Measure(ctx context.Context, request *peerv1.MeasureRequest) (*peerv1.MeasureResponse, error) {
	m := measure{given: request.Cut}
	if _, err := h.survey(ctx, request.Table, spanOf(request.Span), 0, m.add); err != nil {
		return nil, err
	}
	cut := m.best()
	right := m.total.Minus(cut.left)
	return &peerv1.MeasureResponse{Cut: cut.key, Rows: []int64{cut.left.Rows, right.Rows}, Bytes: []int64{cut.left.Bytes, right.Bytes}}, nil
}

// measure finds where to cut some rows in two, in one pass.
type measure struct {
	// given is the key to cut at, if that has been chosen.
	given []byte
	total tablelog.Size
	last  []byte
	// cuts are at least spacing bytes apart.
	cuts    []cut
	spacing int64
}

type cut struct {
	key  []byte
	left tablelog.Size
}

func (m *measure) add(key, row []byte) bool {
	switch n := len(m.cuts); {
	case len(m.given) > 0:
		if n == 0 && bytes.Compare(key, m.given) >= 0 {
			m.cuts = []cut{{m.given, m.total}}
		}
	case m.total.Rows > 0 && (n == 0 || m.total.Bytes-m.cuts[n-1].left.Bytes >= m.spacing):
		// The shortest key between two rows keeps the map small.
		shared := 0
		for shared < len(m.last) && m.last[shared] == key[shared] {
			shared++
		}
		if shared > maxCutBytes {
			break
		}
		if m.cuts = append(m.cuts, cut{bytes.Clone(key[:shared+1]), m.total}); n == maxCuts {
			for i := range maxCuts / 2 {
				m.cuts[i] = m.cuts[2*i+1]
			}
			m.cuts, m.spacing = m.cuts[:maxCuts/2], m.total.Bytes/(maxCuts/2)
		}
	}
	m.total, m.last = m.total.Plus(tablelog.SizeOf(key, row)), append(m.last[:0], key...)
	return true
}

func (m *measure) best() cut {
	if len(m.cuts) == 0 {
		return cut{m.given, m.total}
	}
	off := func(c cut) int64 { return max(2*c.left.Bytes-m.total.Bytes, m.total.Bytes-2*c.left.Bytes) }
	return slices.MinFunc(m.cuts, func(a, b cut) int { return cmp.Compare(off(a), off(b)) })
}

// Dump implements peerv1.TableServiceServer.
func (h *Host) Dump(ctx context.Context, request *peerv1.DumpRequest) (*peerv1.DumpResponse, error) {
	span := spanOf(request.Span)
	piece := tablelog.Piece{From: span.From, To: span.To}
	var rows tablelog.Changes
	log, err := h.survey(ctx, request.Table, span, request.Epoch, func(key, row []byte) bool {
		if len(rows) >= pieceBytes {
			piece.To = bytes.Clone(key)
			return false
		}
		rows = rows.Add(key, row)
		return true
	})
	if err == nil && len(rows) > 0 {
		piece.Object, err = log.Upload(request.Epoch, rows)
	}
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(piece)
	return &peerv1.DumpResponse{Piece: encoded}, err
}
