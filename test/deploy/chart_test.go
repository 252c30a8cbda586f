//go:build unix

package deploy_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	chart = "deploy/helm/weir"
	least = "--values=testdata/values/least.yaml"
)

// wantRefusal runs a command that must fail with some advice.
func wantRefusal(t *testing.T, command *exec.Cmd, advice string) {
	t.Helper()
	if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), advice) {
		t.Errorf("%s: %v, want it to say %q:\n%.500s", command, err, advice, out)
	}
}

func TestChartRefusesWrongValues(t *testing.T) {
	t.Parallel()
	for setting, advice := range map[string]string{
		"image=":                            "deploy/Dockerfile",
		"store.storageClass=":               "the nodes need one store",
		"store.s3=s3://bucket":              "the nodes need one store",
		"node.replica=4":                    "'replica' not allowed",
		"node.resources.limits.memory=null": "memory",
		"etcd.bundled.replicas=2":           "1, 3, 5",
	} {
		wantRefusal(t, tool(t, "helm", "template", "weir", inRepository(t, chart), least, "--set", setting), advice)
	}
}

func TestChart(t *testing.T) {
	t.Parallel()
	api, m := startAPIServer(t), newMachine(t)
	api.dryRun()
	helm := func(release string, args ...string) *exec.Cmd {
		return api.command("helm", append([]string{"upgrade", "--install", release, inRepository(t, chart)}, args...)...)
	}
	output(t, helm("weir", least, "--set=monitoring.prometheus.enabled=true"))
	first := api.objects()
	if grace := first["StatefulSet/weir-node"].Spec.Template.Spec.TerminationGracePeriodSeconds; time.Duration(grace)*time.Second <= drainLimit {
		t.Errorf("a node has %d s to drain", grace)
	}
	etcd := startAll(m.pods(first, "StatefulSet/weir-etcd")...)
	nodes := startAll(m.pods(first, "StatefulSet/weir-node")...)
	router := startAll(m.pods(first, "Deployment/weir-router")...)[0]
	m.wantCertified(etcd[0].local("/etc/weir/etcd"))
	router.wantClosed(etcd[0])
	router.startSales()
	router.awaitOwners(nodes...)
	m.wantScraped(first, router, nodes[0])

	// The new node joins only if the upgrade has kept the token and both authorities.
	output(t, helm("weir", least, "--set=node.replicas=4,tls.hosts={weir.example.com}"))
	second := api.objects()
	nodes = append(nodes, startAll(m.pods(second, "StatefulSet/weir-node")[3])...)
	router.awaitOwners(nodes...)
	nodes[3].exec("weir", "health", "--tls-server-name=weir.example.com").Run().WantSuccess()
	if !bytes.Equal(first["Secret/weir-etcd-tls"].Data["tls.crt"], second["Secret/weir-etcd-tls"].Data["tls.crt"]) {
		t.Error("the upgrade made a new certificate for the same names")
	}

	output(t, helm("guest", "--values=testdata/values/external.yaml"))
	output(t, helm("weir", least, "--set=node.autoscaling.enabled=true"))
	third := api.objects()
	if replicas := third["StatefulSet/weir-node"].Spec.Replicas; replicas != 4 {
		t.Errorf("turning the autoscaler on left %d of 4 nodes", replicas)
	}
	wantRefusal(t, helm("weir", least, "--set=etcd.bundled.replicas=1"), "must stay 3")

	guests := startAll(slices.Concat(m.pods(third, "Deployment/guest-weir-router"), m.pods(third, "StatefulSet/guest-weir-node"))...)
	nodes[0].stop()
	nodes[0] = guests[1]
	guests[0].awaitOwners(nodes...)
	guests[0].submitOrders(2)
	if *rolling {
		guests[0].roll(3, etcd, nodes)
	}
}

// dryRun lints the chart with each file of values, and has the server check what they give.
func (api apiServer) dryRun() {
	files, err := filepath.Glob("testdata/values/*.yaml")
	must(api.t, err)
	var all strings.Builder
	for _, values := range files {
		api.run("helm", "lint", "--strict", inRepository(api.t, chart), "--values", values)
		all.WriteString(api.run("helm", "template", "other", inRepository(api.t, chart), "--values", values))
	}
	create := api.command("kubectl", "create", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-")
	create.Stdin = strings.NewReader(all.String())
	output(api.t, create)
}

// wantScraped asks servers for their metrics as the ServiceMonitor says to.
func (m *machine) wantScraped(all objects, servers ...*container) {
	e, roots := all["ServiceMonitor/weir-metrics"].Spec.Endpoints[0], x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(m.secret(all, e.TLSConfig.CA.Secret)))
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: e.TLSConfig.ServerName}}}
	port := all["StatefulSet/weir-node"].Spec.Template.Spec.Containers[0].port(e.Port)
	for _, server := range servers {
		_, err := get(m.t, client, e.Scheme+"://"+m.address(server.name, port)+"/metrics", m.secret(all, e.Authorization.Credentials))
		must(m.t, err)
	}
	job := e.Relabelings[0].TargetLabel + `="` + e.Relabelings[0].Replacement + `"`
	for _, rule := range all["PrometheusRule/weir-alerts"].Spec.Groups[0].Rules {
		if !strings.Contains(rule.Expr, job) {
			m.t.Errorf("%s does not select %s", rule.Alert, job)
		}
	}
}
