// Package s3test runs a real S3 server for tests: SeaweedFS, on loopback alone.
package s3test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The server has one bucket, and takes only these keys.
const (
	Bucket    = "weir"
	AccessKey = "weir-test-access"
	SecretKey = "weir-test-secret"
)

const (
	region       = "us-east-1"
	startTimeout = 90 * time.Second
	identities   = `{"identities": [{"name": "weir", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "` + AccessKey + `", "secretKey": "` + SecretKey + `"}]}]}`
)

// Server is a running S3 server.
type Server struct {
	// Endpoint is its URL, such as http://127.0.0.1:40123.
	Endpoint string
}

// Location returns what store.OpenTree and --store take for a prefix in the bucket.
func (s *Server) Location(prefix string) string {
	return "s3://" + Bucket + "/" + prefix + "?endpoint=" + s.Endpoint
}

// Env returns the variables with which a process reaches this server and no other.
func (s *Server) Env() []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + AccessKey, "AWS_SECRET_ACCESS_KEY=" + SecretKey, "AWS_SESSION_TOKEN=",
		"AWS_REGION=" + region, "AWS_ENDPOINT_URL_S3=" + s.Endpoint,
	}
}

// Setenv sets Env in this process until the test ends.
func (s *Server) Setenv(t testing.TB) {
	for _, variable := range s.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// Start returns a server that takes writes, and stops it when the test ends. With no
// weed on the PATH it skips the test or, when CI is true, fails it.
func Start(t testing.TB) *Server {
	t.Helper()
	weed, err := exec.LookPath("weed")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal("CI needs weed, from conda-forge's seaweedfs:", err)
	} else if err != nil {
		t.Skip("weed, from conda-forge's seaweedfs, is not on the PATH")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600))
	log, err := os.Create(filepath.Join(dir, "weed.log"))
	must(t, err)

	ports := freePorts(t, 8)
	process := exec.Command(weed, "-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=64", "-volume.minFreeSpace=0", "-volume.preStopSeconds=0",
		"-filer.localSocket=filer.sock", "-s3", "-s3.config=s3.json", "-s3.localSocket=s3.sock", "-s3.port.iceberg=0")
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		process.Args = append(process.Args, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
	}
	// A bare environment, so that no setting of the user's points weed anywhere else.
	process.Dir, process.Env, process.Stdout, process.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir}, log, log
	must(t, process.Start())
	running, exited := context.WithCancel(context.Background())
	go func() { _ = process.Wait(); exited() }() // It ends by being killed.
	t.Cleanup(func() {
		_ = process.Process.Kill() // It may have exited.
		<-running.Done()
		must(t, log.Close())
		removeSockets(ports)
	})

	address := fmt.Sprintf("127.0.0.1:%d", ports[0])
	if err := prepare(running, address); err != nil {
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("weed did not start: %v\n%s", err, said)
	}
	return &Server{Endpoint: "http://" + address}
}

// prepare makes the bucket, and waits until an object can be written to it.
func prepare(ctx context.Context, address string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(AccessKey, SecretKey, ""), Region: region, MaxRetries: 1})
	if err != nil {
		return err
	}
	for poll := time.Tick(50 * time.Millisecond); ; {
		_ = client.MakeBucket(ctx, Bucket, minio.MakeBucketOptions{}) // The write tells whether it exists.
		if err = probe(ctx, client); err == nil {
			// After its first write weed stalls for 15 s, which no test should run into.
			if err = probe(ctx, client); err == nil {
				return nil
			}
		}
		select {
		case <-poll:
		case <-ctx.Done():
			return err
		}
	}
}

// probe writes an object, reads it and deletes it.
func probe(ctx context.Context, client *minio.Client) error {
	const key = "ready"
	if _, err := client.PutObject(ctx, Bucket, key, strings.NewReader("?"), 1, minio.PutObjectOptions{}); err != nil {
		return err
	}
	object, err := client.GetObject(ctx, Bucket, key, minio.GetObjectOptions{})
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, object)
	return errors.Join(err, object.Close(), client.RemoveObject(ctx, Bucket, key, minio.RemoveObjectOptions{}))
}

func freePorts(t testing.TB, n int) (ports []int) {
	for range n {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer func() { must(t, listener.Close()) }() // Only at the end, so that all differ.
		address, _ := listener.Addr().(*net.TCPAddr)
		ports = append(ports, address.Port)
	}
	return ports
}

// removeSockets removes what weed puts in /tmp for its gRPC ports, which no flag moves.
func removeSockets(ports []int) {
	for _, port := range ports {
		sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-grpc-%d.sock", port))
		for _, socket := range sockets {
			_ = os.Remove(socket) // One that stays does no harm.
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
