package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"

	"github.com/minio/minio-go/v7"
)

const (
	// s3PartBytes is the most that a writer holds, and so the largest single PUT.
	s3PartBytes = 32 << 20
	// s3MaxParts is S3's limit, which makes the largest object 312 GiB.
	s3MaxParts = 10_000
	// s3LeastChunk keeps small writes from taking an allocation each.
	s3LeastChunk = 4 << 10
)

// s3Writer sends an object as one PUT at Close, or in parts if it outgrows one. It
// signs no payload: that would take a pass of SHA-256, and objects have checksums inside.
type s3Writer struct {
	bucket *s3Bucket
	key    string
	// chunks hold what is not yet sent. Unlike one slice, they grow with no copying.
	chunks   net.Buffers
	held     int
	uploadID string
	parts    []minio.CompletePart
	err      error
}

func (w *s3Writer) Write(p []byte) (n int, _ error) {
	for n < len(p) && w.err == nil {
		if w.held < s3PartBytes {
			n += w.hold(p[n:min(len(p), n+s3PartBytes-w.held)])
		} else if err := w.sendPart(); err != nil {
			w.err = w.abandon(err)
		}
	}
	return n, w.err
}

// hold copies some of p, and returns how much.
func (w *s3Writer) hold(p []byte) int {
	if n := len(w.chunks); n == 0 || len(w.chunks[n-1]) == cap(w.chunks[n-1]) {
		w.chunks = append(w.chunks, make([]byte, 0, max(len(p), w.held/64, s3LeastChunk)))
	}
	last := &w.chunks[len(w.chunks)-1]
	n := min(len(p), cap(*last)-len(*last))
	*last, w.held = append(*last, p[:n]...), w.held+n
	return n
}

// body gives each try a reader of its own, as a failed one may still be read from.
func (w *s3Writer) body() io.Reader { return new(slices.Clone(w.chunks)) }

func (w *s3Writer) Close() error {
	if w.err != nil {
		return w.err
	}
	err := w.finish()
	if err != nil {
		err = w.abandon(err)
	}
	w.chunks, w.err = nil, fs.ErrClosed
	return err
}

func (w *s3Writer) finish() error {
	b, size := w.bucket, int64(w.held)
	if w.uploadID == "" {
		return b.request("write", w.key, size, func(ctx context.Context) error {
			_, err := b.client.PutObject(ctx, b.name, w.key, w.body(), size, "", "", minio.PutObjectOptions{DisableContentSha256: true})
			return err
		})
	}
	if err := w.sendPart(); err != nil {
		return err
	}
	return b.complete(w.key, w.uploadID, w.parts)
}

func (b *s3Bucket) complete(key, uploadID string, parts []minio.CompletePart) error {
	// Joining parts can take minutes, so the time allowed grows with their number.
	return b.request("write", key, int64(len(parts))*s3SlowestRate+s3PartBytes, func(ctx context.Context) error {
		_, err := b.client.CompleteMultipartUpload(ctx, b.name, key, uploadID, parts, minio.PutObjectOptions{})
		return err
	})
}

func (w *s3Writer) sendPart() error {
	b, size, number := w.bucket, int64(w.held), len(w.parts)+1
	if number > s3MaxParts {
		return fmt.Errorf("write s3://%s/%s: an object may have at most %d GiB", b.name, w.key, s3MaxParts*s3PartBytes>>30)
	}
	return b.request("write", w.key, size, func(ctx context.Context) (err error) {
		if w.uploadID == "" {
			if w.uploadID, err = b.client.NewMultipartUpload(ctx, b.name, w.key, minio.PutObjectOptions{}); err != nil {
				return err
			}
		}
		part, err := b.client.PutObjectPart(ctx, b.name, w.key, w.uploadID, number, w.body(), size, minio.PutObjectPartOptions{DisableContentSha256: true})
		if err == nil {
			w.parts, w.chunks, w.held = append(w.parts, minio.CompletePart{PartNumber: number, ETag: part.ETag}), nil, 0
		}
		return err
	})
}

// abandon aborts the upload, whose parts would otherwise be kept and paid for.
func (w *s3Writer) abandon(cause error) error {
	if w.chunks = nil; w.uploadID == "" {
		return cause
	}
	return errors.Join(cause, w.bucket.abort(w.key, w.uploadID))
}
