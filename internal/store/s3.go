package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
)

// s3Page is the most keys that S3 lists or deletes in one request.
const s3Page = 1000

// s3Bucket is what all the trees in a bucket share.
type s3Bucket struct {
	client         *minio.Core
	name, endpoint string

	mu sync.Mutex
	// unfinished has, by key, the ids of the multipart uploads that listings last saw.
	// So Delete can abort what a crash left, with no request to look for it each time.
	unfinished map[string][]string
}

// s3Tree is a Tree under a prefix, which is empty or ends in a slash.
type s3Tree struct {
	bucket *s3Bucket
	prefix string
}

// Create implements Store.
func (t s3Tree) Create(name string) (io.WriteCloser, error) {
	return &s3Writer{bucket: t.bucket, key: t.prefix + name}, nil
}

// Open implements Store. It makes no request, so a missing object shows when it is read.
func (t s3Tree) Open(name string) (Object, error) {
	return s3Object{bucket: t.bucket, key: t.prefix + name}, nil
}

// Sub implements Tree.
func (t s3Tree) Sub(name string) Tree { return s3Tree{t.bucket, t.prefix + name + "/"} }

// List implements Store.
func (t s3Tree) List() ([]string, error) {
	// Uploads come first, so that one which completes meanwhile is in either listing.
	uploads, err := t.uploads()
	if err != nil {
		return nil, err
	}
	keys, err := t.keys(false)
	return t.names(append(keys, uploads...), ""), err
}

// Subs implements Tree.
func (t s3Tree) Subs() ([]string, error) {
	keys, err := t.keys(false)
	return t.names(keys, "/"), err
}

// names returns, in order, each name for which prefix+name+suffix is among the keys.
func (t s3Tree) names(keys []string, suffix string) (names []string) {
	for _, key := range keys {
		name, ok := strings.CutSuffix(strings.TrimPrefix(key, t.prefix), suffix)
		if ok && name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// keys lists all keys below, or else the nearest ones and the prefixes of the others.
func (t s3Tree) keys(recursive bool) (keys []string, err error) {
	var entries []Entry
	err = t.bucket.request("list", t.prefix, s3ListingBytes, func(ctx context.Context) (err error) {
		entries, err = t.bucket.list(ctx, t.prefix, recursive)
		return err
	})
	for _, e := range entries {
		keys = append(keys, e.Key)
	}
	return keys, err
}

// s3ListingBytes allows for the text of a million keys, since one deadline covers all pages.
const s3ListingBytes = 256 << 20

func (b *s3Bucket) list(ctx context.Context, prefix string, recursive bool) (entries []Entry, _ error) {
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: recursive, MaxKeys: s3Page, FetchOwner: new(false)}
	for object := range b.client.ListObjectsIter(ctx, b.name, options) {
		if object.Err != nil {
			return nil, object.Err
		}
		entries = append(entries, Entry{object.Key, object.ETag, object.Size})
	}
	if err := ctx.Err(); err != nil {
		return nil, err // Between two pages, the end of ctx stops a listing silently.
	}
	return entries, nil
}

// uploads returns the keys of the unfinished uploads here and below, and notes their ids.
func (t s3Tree) uploads() ([]string, error) {
	b, found := t.bucket, map[string][]string{}
	for page := (minio.ListMultipartUploadsResult{IsTruncated: true}); page.IsTruncated; {
		afterKey, afterID := page.NextKeyMarker, page.NextUploadIDMarker
		err := b.request("list", t.prefix, 0, func(ctx context.Context) (err error) {
			page, err = b.client.ListMultipartUploads(ctx, b.name, t.prefix, afterKey, afterID, "", s3Page)
			return err
		})
		// This listing takes a permission of its own. Without it, unfinished uploads
		// are left to the bucket's lifecycle rules.
		if code := s3Code(err); code == minio.AccessDenied || code == minio.NotImplemented {
			break
		} else if err != nil {
			return nil, err
		}
		for _, upload := range page.Uploads {
			if strings.HasPrefix(upload.Key, t.prefix) {
				found[upload.Key] = append(found[upload.Key], upload.UploadID)
			}
		}
	}
	keys := slices.Collect(maps.Keys(found))
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.unfinished, func(key string, _ []string) bool { return strings.HasPrefix(key, t.prefix) })
	maps.Copy(found, b.unfinished)
	b.unfinished = found
	return keys, nil
}

// Delete implements Store.
func (t s3Tree) Delete(name string) error {
	if err := t.bucket.abortUnfinished(t.prefix + name); err != nil {
		return err
	}
	return t.bucket.remove(t.prefix + name)
}

// Clear implements Tree.
func (t s3Tree) Clear() error {
	uploads, err := t.uploads()
	if err != nil {
		return err
	}
	for _, key := range uploads {
		if err := t.bucket.abortUnfinished(key); err != nil {
			return err
		}
	}
	keys, err := t.keys(true)
	if err != nil {
		return err
	}
	for page := range slices.Chunk(keys, s3Page) {
		if err := t.bucket.removeAll(page); err != nil {
			return err
		}
	}
	return nil
}

func (b *s3Bucket) remove(key string) error {
	return unlessMissing(b.request("delete", key, 0, func(ctx context.Context) error {
		return b.client.RemoveObject(ctx, b.name, key, minio.RemoveObjectOptions{})
	}))
}

func (b *s3Bucket) removeAll(keys []string) error {
	objects := make([]minio.ObjectInfo, len(keys))
	for i, key := range keys {
		objects[i].Key = key
	}
	return b.request("delete", keys[0], 0, func(ctx context.Context) error {
		results, err := b.client.RemoveObjectsWithIter(ctx, b.name, slices.Values(objects), minio.RemoveObjectsOptions{})
		if err != nil {
			return err
		}
		for result := range results {
			if result.Err != nil && s3Code(result.Err) != minio.NoSuchKey {
				return result.Err
			}
		}
		return ctx.Err()
	})
}

func (b *s3Bucket) abortUnfinished(key string) (err error) {
	b.mu.Lock()
	ids := b.unfinished[key]
	delete(b.unfinished, key)
	b.mu.Unlock()
	for _, id := range ids {
		err = errors.Join(err, b.abort(key, id))
	}
	return err
}

func (b *s3Bucket) abort(key, uploadID string) error {
	err := b.request("abort the upload of", key, 0, func(ctx context.Context) error {
		return b.client.AbortMultipartUpload(ctx, b.name, key, uploadID)
	})
	if s3Code(err) == minio.NoSuchUpload || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
