package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/weirstream/weir/internal/fault"
)

// Bucket is an S3 bucket of users' files, which others may read and change.
type Bucket struct{ bucket *s3Bucket }

// IsS3 reports whether a location begins with s3://.
func IsS3(location string) bool {
	scheme, _, isURL := strings.Cut(location, "://")
	return isURL && strings.EqualFold(scheme, "s3")
}

// OpenBucket takes an S3 location as OpenTree does. The prefix is empty, or ends in a slash.
func OpenBucket(location string) (_ Bucket, prefix string, _ error) {
	tree, err := openS3(location)
	return Bucket{tree.bucket}, tree.prefix, err
}

// Name returns the bucket's.
func (b Bucket) Name() string { return b.bucket.name }

// Entry is an object as it was listed. Its Tag changes with its bytes.
type Entry struct {
	Key, Tag string
	Size     int64
}

// request marks the failures that are worth another attempt.
func (b Bucket) request(verb, key string, size int64, try func(context.Context) error) error {
	var last error
	err := b.bucket.request(verb, key, size, func(ctx context.Context) error {
		last = try(ctx)
		return last
	})
	if s3Passing(last) {
		return fault.Passing(err)
	}
	return err
}

// Scan returns the objects whose keys begin with a prefix.
func (b Bucket) Scan(prefix string) (entries []Entry, err error) {
	err = b.request("list", prefix, s3ListingBytes, func(ctx context.Context) (err error) {
		entries, err = b.bucket.list(ctx, prefix, true)
		return err
	})
	return entries, err
}

// Find returns the object with a key. S3 does not tell one that is missing from one that is forbidden.
func (b Bucket) Find(key string) (e Entry, found bool, err error) {
	err = b.request("read", key, 0, func(ctx context.Context) error {
		info, err := b.bucket.client.StatObject(ctx, b.bucket.name, key, minio.StatObjectOptions{})
		if status := minio.ToErrorResponse(err).StatusCode; status == http.StatusNotFound || status == http.StatusForbidden {
			return nil
		}
		e, found = Entry{key, info.ETag, info.Size}, err == nil
		return err
	})
	return e, found, err
}

// errReplaced says that an object is no longer the one that was listed.
var errReplaced = errors.New("the object has been replaced")

// Read is an io.ReaderAt's ReadAt for one version of an object.
func (b Bucket) Read(e Entry, p []byte, offset int64) (int, error) {
	n, err := s3Object{b.bucket, e.Key, e.Tag}.ReadAt(p, offset)
	if s3Code(err) == minio.PreconditionFailed {
		err = fmt.Errorf("read s3://%s/%s: %w", b.bucket.name, e.Key, errReplaced)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, fs.ErrNotExist) {
		return n, err
	}
	return n, fault.Passing(err)
}

// Upload is an object that no one sees until Complete. It is one of S3's multipart uploads,
// which appear at once and only once, with no rename and no copy.
type Upload struct{ writer s3Writer }

// staged is what completes an upload. It is a stored format.
type staged struct {
	ID   string   `json:"upload"`
	Tags []string `json:"parts"`
}

// Upload starts one. It makes no request.
func (b Bucket) Upload(key string) *Upload { return &Upload{s3Writer{bucket: b.bucket, key: key}} }

func (u *Upload) Write(p []byte) (int, error) { return u.writer.Write(p) }

// Stage makes what was written durable, and returns what Complete takes.
func (u *Upload) Stage() ([]byte, error) {
	w := &u.writer
	if w.err != nil {
		return nil, w.err
	} else if err := w.sendPart(); err != nil {
		return nil, err
	}
	s := staged{ID: w.uploadID}
	for _, part := range w.parts {
		s.Tags = append(s.Tags, part.ETag)
	}
	return json.Marshal(s)
}

// Abandon deletes what has been sent.
func (u *Upload) Abandon() error { return u.writer.abandon(nil) }

// Complete shows a staged upload. If that has been done before, it does nothing.
func (b Bucket) Complete(key string, token []byte) error {
	var s staged
	if err := json.Unmarshal(token, &s); err != nil {
		return fmt.Errorf("the receipt of s3://%s/%s cannot be read: %w", b.bucket.name, key, err)
	}
	parts := make([]minio.CompletePart, len(s.Tags))
	for i, tag := range s.Tags {
		parts[i] = minio.CompletePart{PartNumber: i + 1, ETag: tag}
	}
	if err := b.bucket.complete(key, s.ID, parts); s3Code(err) != minio.NoSuchUpload {
		return err
	}
	return nil
}

// AbortUploads deletes the unfinished uploads under a prefix whose keys are picked.
func (b Bucket) AbortUploads(prefix string, picked func(key string) bool) error {
	keys, err := s3Tree{b.bucket, prefix}.uploads()
	for _, key := range keys {
		if picked(key) {
			err = errors.Join(err, b.bucket.abortUnfinished(key))
		}
	}
	return err
}
