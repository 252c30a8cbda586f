package router

import (
	"bufio"
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/internal/rpc"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// stallLimit is how long a client may take or give none of a backup. The leader keeps objects for it meanwhile.
const stallLimit = 2 * time.Minute

// backups serves weir.v1.BackupService.
type backups struct {
	weirv1.UnimplementedBackupServiceServer
	router *Router
}

func (b backups) Backup(_ *weirv1.BackupRequest, stream grpc.ServerStreamingServer[weirv1.BackupResponse]) error {
	out := &backupWriter{stream: stream}
	return b.router.toLeader(stream.Context(), &out.begun,
		func(leader Leader) error {
			buffered := bufio.NewWriterSize(out, rpc.BackupChunkBytes)
			if err := leader.Backup(stream.Context(), buffered); err != nil {
				return err
			}
			return buffered.Flush()
		},
		func(ctx context.Context, leader services) error { return rpc.ReceiveBackup(ctx, leader, out) })
}

func (b backups) Restore(stream grpc.ClientStreamingServer[weirv1.RestoreRequest, weirv1.RestoreResponse]) error {
	in := &restoreReader{stream: stream}
	var response *weirv1.RestoreResponse
	if err := b.router.toLeader(stream.Context(), &in.begun,
		func(leader Leader) (err error) {
			response, err = leader.Restore(stream.Context(), in)
			return err
		},
		func(ctx context.Context, leader services) (err error) {
			response, err = rpc.SendBackup(ctx, leader, in)
			return err
		}); err != nil {
		return err
	}
	return stream.SendAndClose(response)
}

// unlessStalled makes a call to a client's stream. One that it gives up ends when the handler returns.
func unlessStalled[T any](call func() (T, error)) (none T, _ error) {
	var value T
	done, limit := make(chan error, 1), time.NewTimer(stallLimit)
	defer limit.Stop()
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-limit.C:
		return none, status.Errorf(codes.Aborted, "the client has taken or given none of the backup for %s", stallLimit)
	}
}

type backupWriter struct {
	stream grpc.ServerStreamingServer[weirv1.BackupResponse]
	begun  bool
}

func (w *backupWriter) Write(p []byte) (written int, _ error) {
	w.begun = true
	for data := range slices.Chunk(p, rpc.BackupChunkBytes) {
		n, err := unlessStalled(func() (int, error) { return len(data), w.stream.Send(&weirv1.BackupResponse{Data: data}) })
		if err != nil {
			return written, err
		}
		written += n
	}
	return written, nil
}

type restoreReader struct {
	stream grpc.ClientStreamingServer[weirv1.RestoreRequest, weirv1.RestoreResponse]
	begun  bool
	rest   []byte
}

func (r *restoreReader) Read(p []byte) (int, error) {
	if !r.begun {
		r.begun = true
		if err := r.stream.SendHeader(metadata.MD{}); err != nil {
			return 0, err
		}
	}
	for len(r.rest) == 0 {
		part, err := unlessStalled(r.stream.Recv)
		if err != nil {
			return 0, err
		}
		r.rest = part.Data
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}
