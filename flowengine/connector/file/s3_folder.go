package file

import (
	"bytes"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/weirstream/weir/internal/store"
)

// publishers is how many uploads are completed at once.
const publishers = 8

// s3Folder is a folder under a prefix. A receipt is a name, a newline and the upload's token.
type s3Folder struct {
	bucket store.Bucket
	prefix string
}

func (f s3Folder) names() (names []string, _ error) {
	entries, err := f.bucket.Scan(f.prefix)
	for _, e := range entries {
		if name, _, _ := strings.Cut(strings.TrimPrefix(e.Key, f.prefix), "/"); name != "" {
			names = append(names, name)
		}
	}
	return names, err
}

func (s3Folder) claim() (bool, error) { return false, nil }
func (s3Folder) release() error       { return nil }

func (f s3Folder) discard(picked func(name string) bool) error {
	return f.bucket.AbortUploads(f.prefix, func(key string) bool { return picked(strings.TrimPrefix(key, f.prefix)) })
}

func (f s3Folder) create(name string) (part, error) {
	return s3Part{f.bucket.Upload(f.prefix + name), name}, nil
}

func (f s3Folder) publish(receipts [][]byte) error {
	var group errgroup.Group
	group.SetLimit(publishers)
	for _, receipt := range receipts {
		name, token, _ := bytes.Cut(receipt, []byte("\n"))
		group.Go(func() error { return f.bucket.Complete(f.prefix+string(name), token) })
	}
	return group.Wait()
}

type s3Part struct {
	*store.Upload
	name string
}

func (p s3Part) finish() ([]byte, error) {
	token, err := p.Stage()
	return append([]byte(p.name+"\n"), token...), err
}

func (p s3Part) abandon() error { return p.Abandon() }
