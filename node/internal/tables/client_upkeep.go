package tables

import (
	"context"
	"encoding/json/v2"
	"math"

	"github.com/weirstream/weir/internal/extsort"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/node/internal/tablelog"
	"github.com/weirstream/weir/partition"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

// Inspect asks a node, once.
func (c *Client) Inspect(ctx context.Context, node string, request *peerv1.InspectRequest) (*peerv1.InspectResponse, error) {
	return ask(ctx, c, c.site.Mirror.View(), node, request, (*Host).Inspect, peerv1.TableServiceClient.Inspect)
}

// Measure asks a partition's owner, once, where to cut it and what is on each side. It cuts
// at a key if one is given, and finds none if the rows are too few.
func (c *Client) Measure(ctx context.Context, node string, rows Rows, span partition.Span, at []byte) (cut []byte, sides [2]tablelog.Size, _ error) {
	request := &peerv1.MeasureRequest{Table: rows.ID, Span: toWire(span)[0], Cut: at}
	response, err := ask(ctx, c, c.site.Mirror.View(), node, request, (*Host).Measure, peerv1.TableServiceClient.Measure)
	for i := range response.GetRows() {
		sides[i] = tablelog.Size{Rows: response.Rows[i], Bytes: response.Bytes[i]}
	}
	return response.GetCut(), sides, err
}

// Dump has the owners upload a base, one piece after another.
func (c *Client) Dump(ctx context.Context, rows Rows, epoch uint64) (pieces []tablelog.Piece, _ error) {
	for from := []byte(nil); ; {
		var piece tablelog.Piece
		if err := c.persist(ctx, rows, func(r route) error {
			i := r.Locate(from)
			request := &peerv1.DumpRequest{Table: rows.ID, Span: &peerv1.Span{From: from, To: r.Span(i).To}, Epoch: epoch}
			response, err := ask(ctx, c, r.view, r.Owner(i), request, (*Host).Dump, peerv1.TableServiceClient.Dump)
			if err != nil {
				return err
			}
			return json.Unmarshal(response.Piece, &piece)
		}); err != nil {
			return nil, err
		}
		if piece.Object.Name != "" {
			pieces = append(pieces, piece)
		}
		if from = piece.To; len(from) == 0 {
			return pieces, nil
		}
	}
}

// Deliver makes changes to a global index, for an attempt of its table's keeper.
func (c *Client) Deliver(ctx context.Context, index Rows, attempt uint64, changes tablelog.Changes) error {
	sorted := extsort.New("", math.MaxInt64) // They are in memory already, so it never spills or fails.
	for key, row := range changes.All() {
		_ = sorted.Add(key, row)
	}
	var latest tablelog.Changes
	_ = sorted.Latest(func(key, row []byte) bool {
		latest = latest.Add(key, row)
		return true
	})
	return (&sending{client: c, rows: index, attempt: attempt}).send(ctx, latest)
}

// Reindex has every row of a table put in its global indexes. That takes its turn among the
// writes, so it undoes none.
func (c *Client) Reindex(ctx context.Context, t *stored.Table) error {
	s := &sending{client: c, rows: RowsOf(t, nil), reindex: true}
	_, err := c.Scan(ctx, stored.Scan{Table: t, Spans: []partition.Span{{}}, InOrder: true}, func(keys []byte) (bool, error) {
		if len(keys) == 0 {
			return true, nil
		}
		return true, s.send(ctx, keys)
	})
	return err
}
