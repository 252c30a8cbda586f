package rpc

import (
	"context"
	"errors"
	"io"

	"google.golang.org/grpc"

	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// BackupChunkBytes is the most of a backup that is in one message.
const BackupChunkBytes = 1 << 20

// ReceiveBackup has a server write a backup.
func ReceiveBackup(ctx context.Context, server weirv1.BackupServiceClient, to io.Writer, options ...grpc.CallOption) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := server.Backup(ctx, &weirv1.BackupRequest{}, options...)
	for err == nil {
		var part *weirv1.BackupResponse
		if part, err = stream.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			_, err = to.Write(part.Data)
		}
	}
	return err
}

// SendBackup has a server restore a backup. It reads none of it until the leader is ready.
func SendBackup(ctx context.Context, server weirv1.BackupServiceClient, from io.Reader, options ...grpc.CallOption) (*weirv1.RestoreResponse, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := server.Restore(ctx, options...)
	if err != nil {
		return nil, err
	}
	// Whatever the stream fails with, CloseAndRecv gives the reason.
	if headers, _ := stream.Header(); headers == nil {
		return stream.CloseAndRecv()
	}
	for buffer := make([]byte, BackupChunkBytes); ; {
		n, err := from.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		} else if n > 0 && stream.Send(&weirv1.RestoreRequest{Data: buffer[:n]}) != nil || err != nil {
			return stream.CloseAndRecv()
		}
	}
}
