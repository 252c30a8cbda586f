//go:build unix

package cluster

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// BucketEnv has the keys that a node needs for a Bucket, which checks none.
var BucketEnv = []string{"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_SESSION_TOKEN=", "AWS_REGION=us-east-1"}

// Bucket is as much of S3, in memory, as a store of small objects needs. The zero Bucket is empty.
type Bucket struct {
	mu       sync.Mutex
	objects  map[string][]byte
	requests map[Request]int
}

// Request is a kind of one: GET, PUT, DELETE or LIST, in the folder with a name.
type Request struct{ Verb, Folder string }

// Health is how a Door answers.
type Health int32

// A slow door takes slowness over each request, a failing one answers 503, and a silent one
// holds requests until it is otherwise, when it carries them out late.
const (
	Sound Health = iota
	Slow
	Failing
	Silent
)

const slowness = 300 * time.Millisecond

// Door is one node's way to a Bucket.
type Door struct {
	// Location is what --store takes.
	Location string

	health atomic.Int32
}

// Set changes how the door answers.
func (d *Door) Set(h Health) { d.health.Store(int32(h)) }

// NewDoor returns one that is sound, and is open until the test ends.
func (b *Bucket) NewDoor(t testing.TB) *Door {
	d := &Door{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		for Health(d.health.Load()) == Silent && t.Context().Err() == nil {
			time.Sleep(slowness / 10)
		}
		if Health(d.health.Load()) == Slow {
			time.Sleep(slowness)
		}
		if err != nil || Health(d.health.Load()) == Failing {
			refuse(w, http.StatusServiceUnavailable, "ServiceUnavailable")
			return
		}
		b.serve(w, r, body)
	}))
	t.Cleanup(server.Close)
	d.Location = "s3://weir/cluster?endpoint=" + server.URL
	return d
}

// Size returns how many objects and bytes it holds.
func (b *Bucket) Size() (objects, size int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, object := range b.objects {
		size += len(object)
	}
	return len(b.objects), size
}

// Requests returns how many of each kind it has answered.
func (b *Bucket) Requests() map[Request]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return maps.Clone(b.requests)
}

func (b *Bucket) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	// The answer is sent with no lock held, since its reader may be paused.
	answer := httptest.NewRecorder()
	b.answer(answer, r, body)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // The caller may have been killed.
}

func (b *Bucket) answer(w http.ResponseWriter, r *http.Request, body []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.objects == nil {
		b.objects, b.requests = map[string][]byte{}, map[Request]int{}
	}
	key, query := strings.TrimPrefix(r.URL.Path, "/weir/"), r.URL.Query()
	if query.Has("prefix") {
		b.requests[Request{"LIST", path.Base(query.Get("prefix"))}]++
	} else {
		b.requests[Request{r.Method, path.Base(path.Dir(key))}]++
	}
	object, there := b.objects[key]
	w.Header().Set("ETag", `"0"`)
	switch {
	case query.Has("uploads"):
		refuse(w, http.StatusNotImplemented, "NotImplemented")
	case query.Has("list-type"):
		b.list(w, query.Get("prefix"), query.Get("delimiter"))
	case query.Has("delete"):
		var doomed struct {
			Keys []string `xml:"Object>Key"`
		}
		_ = xml.Unmarshal(body, &doomed) // Then nothing is deleted.
		for _, key := range doomed.Keys {
			delete(b.objects, key)
		}
		_, _ = io.WriteString(w, "<DeleteResult/>") // It goes to memory.
	case r.Method == http.MethodPut:
		b.objects[key] = body
	case r.Method == http.MethodDelete:
		delete(b.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case !there:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	case pastEnd(r, object):
		refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
	default:
		http.ServeContent(w, r, "", time.Unix(1, 0), bytes.NewReader(object))
	}
}

func pastEnd(r *http.Request, object []byte) bool {
	var first int
	_, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &first)
	return err == nil && first >= len(object)
}

func (b *Bucket) list(w io.Writer, prefix, delimiter string) {
	type entry struct{ Key, Prefix string }
	var result struct {
		XMLName                  xml.Name `xml:"ListBucketResult"`
		Contents, CommonPrefixes []entry
	}
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, ok := strings.CutPrefix(key, prefix)
		if sub, _, nested := strings.Cut(rest, "/"); ok && nested && delimiter != "" {
			result.CommonPrefixes = append(result.CommonPrefixes, entry{Prefix: prefix + sub + "/"})
		} else if ok {
			result.Contents = append(result.Contents, entry{Key: key})
		}
	}
	result.CommonPrefixes = slices.Compact(result.CommonPrefixes)
	_ = xml.NewEncoder(w).Encode(result) // It goes to memory.
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code><Message>so says the test</Message></Error>", code) // The caller may have gone.
}
