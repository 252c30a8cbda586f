//go:build unix

package deploy_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// drainLimit is how long a node may take to stop.
const drainLimit = 5 * time.Minute

type service struct {
	Image       string
	Command     []string
	Environment map[string]string
	Healthcheck struct{ Test []string }
	Deploy      struct{ Replicas int }
	Ports       []struct{ HostIP string }
	Volumes     []struct {
		Type, Source, Target string
		Volume               struct{ Subpath string }
	}
	StopGracePeriod string
}

// composed returns the services as compose reads them, with all profiles.
func composed(t *testing.T) map[string]service {
	t.Helper()
	config := tool(t, "docker-compose", "--file", inRepository(t, "deploy/compose.yaml"), "--profile", "*", "config", "--format", "json")
	config.Env = []string{"HOME=" + t.TempDir()}
	return decode[struct{ Services map[string]service }](t, output(t, config)).Services
}

func (m *machine) compose(name string, s service) *container {
	c := m.newContainer(name, s.Image)
	c.command = append(c.command, s.Command...)
	maps.Copy(c.env, s.Environment)
	for i, v := range s.Volumes {
		switch {
		case v.Type == "bind":
			c.mounts[v.Target] = v.Source
		case v.Source == "":
			c.mounts[v.Target] = m.volume(name, fmt.Sprint(i))
		default:
			c.mounts[v.Target] = filepath.Join(m.volume(v.Source), v.Volume.Subpath)
		}
	}
	if check := s.Healthcheck.Test; check != nil {
		c.probes = append(c.probes, func() error {
			if p := c.exec(check[1:]...).Run(); p.Code() != 0 {
				return fmt.Errorf("%s is not healthy: %s", name, &p.Stderr)
			}
			return nil
		})
	}
	return c
}

func TestComposeFile(t *testing.T) {
	t.Parallel()
	services, owned := composed(t), readDockerfile(t).owned
	for name, s := range services {
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s has a port on %q", name, port.HostIP)
			}
		}
		for _, v := range s.Volumes {
			if v.Type == "bind" {
				_, err := os.Stat(v.Source)
				must(t, err)
			} else if s.Image == weirImage && !slices.Contains(owned, v.Target) {
				t.Errorf("%s could not write to a new volume at %s, as the image's user owns only %v", name, v.Target, owned)
			}
		}
	}
	if grace, err := time.ParseDuration(services["node"].StopGracePeriod); err != nil || grace <= drainLimit {
		t.Errorf("a node has %s to drain (%v)", grace, err)
	}
}

func TestComposeRuns(t *testing.T) {
	t.Parallel()
	services, m := composed(t), newMachine(t)
	m.hosts["etcd"] = "etcd"
	start := func(service string, n int) *container {
		return m.compose(strings.TrimSuffix(fmt.Sprint(service, n), "0"), services[service]).start()
	}
	start("secrets", 0).process.WantSuccess()
	etcd := start("etcd", 0)
	awaitReady(etcd)
	var nodes []*container
	for n := range services["node"].Deploy.Replicas {
		nodes = append(nodes, start("node", n+1))
	}
	router := start("router", 0)
	awaitReady(append(nodes, router)...)
	m.wantCertified(m.volume("secrets"))
	prometheus := m.startPrometheus(services["prometheus"], map[string][]*container{"node": nodes, "router": {router}})
	router.wantClosed(etcd)
	router.startSales()
	router.awaitOwners(nodes...)

	// Each `up` runs this again, which must leave the secrets as they are.
	start("secrets", 0).process.WantSuccess()
	added := start("node", len(nodes)+1)
	awaitReady(added)
	router.awaitOwners(append(nodes, added)...)
	added.stop()
	router.awaitOwners(nodes...)
	router.submitOrders(2)

	// Only a refused row brings its metric into being.
	refused := router.exec("weir", "submit", "orders")
	refused.Cmd.Stdin = strings.NewReader(`{"id": "one"}`)
	refused.Run().WantFailure()
	prometheus.wantData()

	// Going back to a backup: `down` takes the nodes' own volumes away, and the user etcd's.
	backup := router.weir("", "backup", "-")
	for _, c := range append(nodes, router, etcd, prometheus.container) {
		c.process.Kill()
	}
	must(t, os.RemoveAll(m.volume("etcd")))
	awaitReady(start("etcd", 0))
	node, router := start("node", len(nodes)+2), start("router", 0)
	awaitReady(node, router)
	router.weir(backup, "restore", "-")
	router.awaitOwners(node)
	router.submitOrders(3)
}
