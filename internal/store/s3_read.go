package store

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
)

// s3Object reads by ranged GETs, and holds nothing between them.
type s3Object struct {
	bucket *s3Bucket
	// tag, if set, is that of the only version to read.
	key, tag string
}

func (o s3Object) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, fmt.Errorf("read %s at %d: %w", o.key, offset, fs.ErrInvalid)
	}
	if len(p) == 0 {
		return 0, nil
	}
	n, _, err := o.get(p, offset)
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Size reads a byte: the answer to a HEAD would not tell a missing key from a missing bucket.
func (o s3Object) Size() (int64, error) {
	_, size, err := o.get(make([]byte, 1), 0)
	return size, err
}

func (s3Object) Close() error { return nil }

// get fills as much of p as the object has. The size is known unless n is 0.
func (o s3Object) get(p []byte, offset int64) (n int, size int64, err error) {
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+int64(len(p))-1); err != nil {
		return 0, 0, err
	}
	if o.tag != "" {
		_ = options.SetMatchETag(o.tag) // It fails only for an empty one.
	}
	err = o.bucket.request("read", o.key, int64(len(p)), func(ctx context.Context) error {
		body, info, header, err := o.bucket.client.GetObject(ctx, o.bucket.name, o.key, options)
		if err != nil {
			return err
		}
		defer func() { _ = body.Close() }() // It was only read.
		size = info.Size
		if _, total, ranged := strings.Cut(header.Get("Content-Range"), "/"); ranged {
			size, err = strconv.ParseInt(total, 10, 64)
		} else if offset > 0 && size > offset {
			return minio.ErrorResponse{Code: minio.NotImplemented, Message: "the server does not serve ranges"}
		}
		if err != nil || size < 0 {
			return fmt.Errorf("the answer does not give the object's size: its range is %q", header.Get("Content-Range"))
		}
		if n, err = io.ReadFull(body, p[:max(0, min(int64(len(p)), size-offset))]); err != nil {
			// Not wrapped: a broken answer must not pass for the object's end.
			return fmt.Errorf("the answer broke off after %d bytes: %s", n, err.Error())
		}
		return nil
	})
	if s3Code(err) == minio.InvalidRange {
		return 0, 0, nil
	}
	return n, size, err
}
