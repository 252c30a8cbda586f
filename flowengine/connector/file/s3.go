package file

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weirstream/weir/internal/store"
)

const s3Scheme = "s3://"

// grants is what SQL may reach in S3 on a cluster.
type grants struct {
	allowed []grant
	// store is the cluster's own, or "".
	store string
}

// grant is a prefix, as s3://bucket/prefix/, with the client that reaches it.
type grant struct {
	prefix string
	bucket store.Bucket
}

func openGrant(location string) (grant, error) {
	bucket, prefix, err := store.OpenBucket(location)
	if err != nil {
		return grant{}, err
	}
	return grant{s3Scheme + bucket.Name() + "/" + prefix, bucket}, nil
}

// WithS3 returns a cluster's files and the objects under some locations, but for those of its store.
func (f Files) WithS3(locations []string, storeLocation string) (Files, error) {
	f.s3 = &grants{}
	for _, location := range locations {
		if !store.IsS3(location) {
			return f, errors.New("it takes s3://bucket/prefix")
		}
		g, err := openGrant(location)
		if err != nil {
			return f, err
		}
		f.s3.allowed = append(f.s3.allowed, g)
	}
	if len(locations) == 0 || !store.IsS3(storeLocation) {
		return f, nil
	}
	own, err := openGrant(storeLocation)
	f.s3.store = own.prefix
	return f, err
}

// splitS3 returns the bucket of an S3 path, and its key or pattern with no slash at the end.
func splitS3(location string) (bucket, key string) {
	bucket, key, _ = strings.Cut(location[len(s3Scheme):], "/")
	return bucket, strings.TrimSuffix(key, "/")
}

// fixedPart returns what every key below a key or a pattern begins with.
func fixedPart(key string) string {
	if i := strings.IndexAny(key, `*?[{\`); i >= 0 {
		return key[:i]
	} else if key == "" {
		return ""
	}
	return key + "/"
}

// isPlainKey reports whether a key has no empty, . or .. part, which some servers would resolve.
func isPlainKey(key string) bool { return key == "" || key != "." && fs.ValidPath(key) }

// CheckS3 says why a path is not well formed, if it is S3's and is not.
func CheckS3(location string) error {
	scheme, _, isURL := strings.Cut(location, "://")
	if !isURL || strings.ContainsAny(scheme, `/\`) {
		return nil
	} else if !store.IsS3(location) {
		return errors.New("a local path, or s3://bucket/prefix")
	}
	switch bucket, key := splitS3(location); {
	case !store.IsBucketName(bucket):
		return errors.New("s3://bucket/prefix with a bucket's name, and no host, port or credentials")
	case strings.Contains(key, "?endpoint=") || strings.Contains(key, "?region="):
		return errors.New("s3://bucket/prefix alone: the endpoint and region come from AWS_ENDPOINT_URL_S3 and AWS_REGION, or from a node's --s3")
	case !isPlainKey(key):
		return errors.New("s3://bucket/prefix with no //, . or .. in the prefix")
	}
	return nil
}

// grantFor returns the grant that covers all that a path can name.
func (f Files) grantFor(location string) (grant, error) {
	bucket, key := splitS3(location)
	fixed := s3Scheme + bucket + "/" + fixedPart(key)
	if f.s3 != nil && f.s3.store != "" && (strings.HasPrefix(fixed, f.s3.store) || strings.HasPrefix(f.s3.store, fixed)) {
		return grant{}, fmt.Errorf("the path %q and the node's --store overlap", location)
	} else if f.s3 != nil && isPlainKey(key) {
		if i := slices.IndexFunc(f.s3.allowed, func(g grant) bool { return strings.HasPrefix(fixed, g.prefix) }); i >= 0 {
			return f.s3.allowed[i], nil
		}
	}
	return grant{}, fmt.Errorf("the path %q is under none of the prefixes that the nodes allow with --s3", location)
}

// bucket returns the client for a path. It makes no request.
func (f Files) bucket(location string) (store.Bucket, error) {
	if f.onCluster() {
		g, err := f.grantFor(location)
		return g.bucket, err
	}
	name, _ := splitS3(location)
	g, err := openGrant(s3Scheme + name)
	return g.bucket, err
}

// listS3 returns the objects that a path stands for, by name.
func (s Source) listS3() (map[string]fs.FileInfo, error) {
	bucket, err := s.bucket()
	if err != nil {
		return nil, err
	}
	_, pattern := splitS3(s.Path)
	var exact store.Entry
	var entries []store.Entry
	var found bool
	if fixedPart(pattern) == pattern+"/" && !strings.HasSuffix(s.Path, "/") {
		exact, found, err = bucket.Find(pattern)
	}
	// An empty object may only mark a folder.
	if err == nil && exact.Size == 0 {
		entries, err = bucket.Scan(fixedPart(pattern))
	}
	if entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return !keySeen(pattern, e.Key) }); found && len(entries) == 0 {
		entries = append(entries, exact)
	}
	files := map[string]fs.FileInfo{}
	for _, e := range entries {
		files[s3Scheme+bucket.Name()+"/"+e.Key] = objectInfo{e}
	}
	if err == nil && len(files) == 0 && s.Watch == 0 {
		err = fmt.Errorf("the path %q matches no object: check the table's 'path'", s.Path)
	}
	return files, err
}

// keySeen reports whether an object is data that a pattern matches, or that lies below a match.
func keySeen(pattern, key string) bool {
	if !isPlainKey(key) {
		return false
	}
	for at := key; at != "."; at = path.Dir(at) {
		if matched, _ := doublestar.Match(pattern, at); matched || at == pattern {
			return globSees(pattern, at)
		} else if !isData(path.Base(at)) {
			return false
		}
	}
	return pattern == ""
}

// objectInfo is an fs.FileInfo. An object is told from its successor by its tag, and not by its time.
type objectInfo struct{ entry store.Entry }

func (o objectInfo) Name() string     { return path.Base(o.entry.Key) }
func (o objectInfo) Size() int64      { return o.entry.Size }
func (objectInfo) Mode() fs.FileMode  { return 0 }
func (objectInfo) ModTime() time.Time { return time.Unix(0, 0) }
func (objectInfo) IsDir() bool        { return false }
func (objectInfo) Sys() any           { return nil }

// An object is read in blocks that grow between these sizes, since many are opened only for their first row.
const (
	firstBlock   = 64 << 10
	largestBlock = 4 << 20
)

// object is the content of a file in S3.
type object struct {
	bucket store.Bucket
	entry  store.Entry
	block  []byte
	from   int64
}

func (o *object) ReadAt(p []byte, offset int64) (n int, _ error) {
	for ; n < len(p); n += copy(p[n:], o.block[offset+int64(n)-o.from:]) {
		at := offset + int64(n)
		if at >= o.entry.Size {
			return n, io.EOF
		} else if o.from <= at && at < o.from+int64(len(o.block)) {
			continue
		}
		size := int(min(int64(min(max(4*len(o.block), firstBlock), largestBlock)), o.entry.Size-at))
		o.block, o.from = slices.Grow(o.block[:0], size)[:size], at
		if _, err := o.bucket.Read(o.entry, o.block, at); err != nil {
			if o.block = nil; errors.Is(err, io.EOF) {
				err = fmt.Errorf("%s is shorter than it was listed as", o.entry.Key)
			}
			return n, err
		}
	}
	return n, nil
}

func (*object) Close() error { return nil }
