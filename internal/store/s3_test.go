package store_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/weirstream/weir/internal/store"
	"github.com/weirstream/weir/internal/store/s3test"
)

// fakeS3 is the endpoint in the environment. It notes each request, and then answers it.
type fakeS3 struct {
	*httptest.Server
	mu       sync.Mutex
	requests []*http.Request
}

func newFakeS3(t *testing.T, answer func(w http.ResponseWriter, r *http.Request, number int)) *fakeS3 {
	f := &fakeS3{}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.requests = append(f.requests, r); answer != nil {
			answer(w, r, len(f.requests))
		}
	}))
	t.Cleanup(f.Close)
	(&s3test.Server{Endpoint: f.URL}).Setenv(t)
	return f
}

func (f *fakeS3) want(t *testing.T, methods ...string) *http.Request {
	t.Helper()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.EqualFunc(f.requests, methods, func(r *http.Request, method string) bool { return r.Method == method }) {
		t.Fatalf("got %d requests, want %v", len(f.requests), methods)
	}
	return f.requests[len(f.requests)-1]
}

func TestS3WritesOnePutInItsOwnSize(t *testing.T) {
	fake, data := newFakeS3(t, nil), make([]byte, 32<<20)
	tree := open(t, "s3://bucket/p/")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(t, put(tree, "a", data))
	runtime.ReadMemStats(&after)
	if took := after.TotalAlloc - before.TotalAlloc; took > 36<<20 {
		t.Errorf("32 MiB took %d bytes", took)
	}
	if r := fake.want(t, "PUT"); r.URL.Path != "/bucket/p/a" || r.Header.Get("X-Amz-Content-Sha256") != "UNSIGNED-PAYLOAD" || r.Header.Get("Content-Md5") != "" {
		t.Errorf("got %v with %v", r.URL, r.Header)
	}
}

func TestS3ReadsAgainAfterPushBackAndABrokenAnswer(t *testing.T) {
	fake := newFakeS3(t, func(w http.ResponseWriter, r *http.Request, number int) {
		switch number {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Range", "bytes 2-5/10")
			w.Header().Set("Content-Length", "4")
			w.WriteHeader(http.StatusPartialContent)
		default:
			http.ServeContent(w, r, "", time.Now(), strings.NewReader("0123456789"))
		}
	})
	object, err := open(t, "s3://bucket").Open("a")
	must(t, err)
	p := make([]byte, 4)
	if _, err := object.ReadAt(p, 2); err != nil || string(p) != "2345" {
		t.Errorf("got %q, %v", p, err)
	}
	if r := fake.want(t, "GET", "GET", "GET"); r.URL.Path != "/bucket/a" || r.Header.Get("Range") != "bytes=2-5" {
		t.Errorf("got %v with %v", r.URL, r.Header)
	}
}

func TestS3AbortsAFailedUpload(t *testing.T) {
	fake := newFakeS3(t, func(w http.ResponseWriter, r *http.Request, _ int) {
		w.WriteHeader(map[string]int{"POST": http.StatusOK, "PUT": http.StatusForbidden, "DELETE": http.StatusNoContent}[r.Method])
		if r.Method == http.MethodPost {
			_, _ = fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>u</UploadId></InitiateMultipartUploadResult>")
		}
	})
	wantError(t, put(open(t, "s3://bucket"), "a", make([]byte, 33<<20)), "AccessDenied")
	if r := fake.want(t, "POST", "PUT", "DELETE"); r.URL.Query().Get("uploadId") != "u" {
		t.Errorf("got %v", r.URL)
	}
}

func TestS3NamesAnEndpointThatIsAway(t *testing.T) {
	fake := newFakeS3(t, nil)
	fake.Close()
	start, err := time.Now(), put(open(t, "s3://bucket"), "a", nil)
	wantError(t, err, fake.URL)
	wantError(t, err, "connection refused")
	if took := time.Since(start); took > 6*time.Second {
		t.Errorf("it took %v", took)
	}
}

func TestS3TakesTheURLsOptionsAndAProfile(t *testing.T) {
	wanted := newFakeS3(t, nil)
	newFakeS3(t, nil)
	file := filepath.Join(t.TempDir(), "credentials")
	must(t, os.WriteFile(file, []byte("[work]\naws_access_key_id = from-file\naws_secret_access_key = hunter2\n"), 0o600))
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "", "AWS_ACCESS_KEY": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_SECRET_KEY": "",
		"AWS_PROFILE": "work", "AWS_SHARED_CREDENTIALS_FILE": file, "AWS_CONFIG_FILE": file + ".none",
	} {
		t.Setenv(name, value)
	}
	must(t, put(open(t, "s3://bucket?region=eu-north-1&endpoint="+wanted.URL), "a", nil))
	if got := wanted.want(t, "PUT").Header.Get("Authorization"); !strings.Contains(got, "=from-file/") || !strings.Contains(got, "/eu-north-1/") {
		t.Errorf("got %s", got)
	}
}

func TestOpenTreeRefusesBadLocations(t *testing.T) {
	newFakeS3(t, nil)
	for location, says := range map[string]string{
		"":                                      "a directory or s3://",
		"https://me:hunter2@127.0.0.1/bucket":   "a directory or s3://",
		"s3://":                                 "no valid bucket",
		"s3://127.0.0.1:8333/bucket":            "?endpoint=",
		"s3://me:hunter2@bucket":                "must not hold credentials",
		"s3://bucket?secret=hunter2":            "only the options",
		"s3://bucket?endpoint=127.0.0.1:1":      "http:// or https://",
		"s3://bucket?endpoint=http://[::1]/sub": "http:// or https://",
	} {
		_, err := store.OpenTree(location)
		wantError(t, err, says)
	}
}
