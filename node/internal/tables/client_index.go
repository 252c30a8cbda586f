package tables

import (
	"bytes"
	"context"
	"time"

	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/internal/sqlstate"
	peerv1 "github.com/weirstream/weir/proto/weir/peer/v1"
)

const (
	// heldBytes is how much of a scan is kept back, so that it can be made again if its hold does not last.
	heldBytes = 16 << 20
	heldTries = 4
)

// scanGlobal reads a global index, once that has every write which the scan must see.
//
// A row whose term changes is deleted in one place and put in another, and a scan of both could
// miss it or meet it twice. So a scan of more than one term holds such changes back.
func (c *Client) scanGlobal(ctx context.Context, scan stored.Scan, take func(page []byte) (bool, error)) (stored.Staleness, error) {
	if scan.OneTerm || scan.Stale > 0 {
		caughtUp, err := c.awaitIndex(ctx, scan, false)
		if err != nil {
			return 0, err
		}
		lag := time.Duration(caughtUp.Lag)
		scan.Stale -= lag
		staleness, err := c.scatter(ctx, scan, take)
		return lag + staleness, err
	}
	for range heldTries {
		caughtUp, err := c.awaitIndex(ctx, scan, true)
		if err != nil {
			return 0, err
		}
		pages := heldPages{take: take}
		_, err = c.scatter(ctx, scan, pages.add)
		request := &peerv1.ReleaseIndexRequest{Table: scan.Table.ID, Index: scan.Index.ID, Hold: caughtUp.Hold}
		// With no answer, the hold may not have lasted.
		released, _ := askLeader(ctx, c, request, (*Host).ReleaseIndex, peerv1.TableServiceClient.ReleaseIndex)
		if err != nil {
			return 0, err
		}
		if released.GetHeld() {
			_, err = pages.flush()
			return 0, err
		}
		if pages.size > heldBytes {
			break
		}
	}
	return 0, &sqlstate.Error{
		Code: sqlstate.SerializationFailure, Message: "rows have kept changing their place in the index " + scan.Index.Name + " while it was read",
		Hint: "try again, read less of it at once, or use a local index",
	}
}

func (c *Client) awaitIndex(ctx context.Context, scan stored.Scan, hold bool) (response *peerv1.AwaitIndexResponse, _ error) {
	request := &peerv1.AwaitIndexRequest{Table: scan.Table.ID, Index: scan.Index.ID, Stale: int64(scan.Stale), Hold: hold}
	err := c.persist(ctx, RowsOf(scan.Table, scan.Index), func(route) (err error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		response, err = askLeader(ctx, c, request, (*Host).AwaitIndex, peerv1.TableServiceClient.AwaitIndex)
		return err
	})
	return response, err
}

// heldPages keeps a scan's pages back, until they are too many.
type heldPages struct {
	take  func(page []byte) (bool, error)
	pages [][]byte
	size  int
}

func (h *heldPages) add(page []byte) (more bool, _ error) {
	if h.pages, h.size = append(h.pages, bytes.Clone(page)), h.size+len(page); h.size > heldBytes {
		return h.flush()
	}
	return true, nil
}

func (h *heldPages) flush() (more bool, err error) {
	pages := h.pages
	h.pages, more = nil, true
	for i := 0; more && err == nil && i < len(pages); i++ {
		more, err = h.take(pages[i])
	}
	return more, err
}
