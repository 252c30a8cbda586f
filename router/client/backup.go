package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// Backup writes a file with the cluster's catalog and state as of one moment. After an
// error, what was written is of no use. It fails if w takes nothing for two minutes.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	err := rpc.ReceiveBackup(ctx, weirv1.NewBackupServiceClient(c.conn), w, c.awaitServer(ctx, end))
	return c.adviseAgain(ctx, err, "The backup has not finished: run it again")
}

// Restore reads such a file into a cluster that has never had a table. It restores all or nothing.
func (c *Client) Restore(ctx context.Context, r io.Reader) (*weirv1.RestoreResponse, error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	response, err := rpc.SendBackup(ctx, weirv1.NewBackupServiceClient(c.conn), r, c.awaitServer(ctx, end))
	return response, c.adviseAgain(ctx, err, "Run the restore again. If the cluster then has tables, this one had finished")
}

func (c *Client) adviseAgain(ctx context.Context, err error, advice string) error {
	if err = c.explain(ctx, err); rpc.Passing(err) && !errors.Is(err, ErrUnreachable) {
		return fmt.Errorf("%w\n  %s", err, advice)
	}
	return err
}
