//go:build unix

package deploy_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

const namespace = "streams"

// kubelet asks as one does for a probe, which checks no certificate.
var kubelet = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}

// apiServer is a real one, with no controllers and no machines.
type apiServer struct {
	t   *testing.T
	env []string
}

func startAPIServer(t *testing.T) apiServer {
	dir, address := t.TempDir(), cluster.UnusedAddress(t)
	weir.Command(t, dir, "secrets", dir).Run().WantSuccess()
	token, key, cert := strings.TrimSpace(read(t, filepath.Join(dir, "token"))), filepath.Join(dir, "tls.key"), filepath.Join(dir, "tls.crt")
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	server := weir.Command(t, dir, "--etcd-servers=http://"+cluster.StartEtcd(t).Address, "--bind-address="+host, "--secure-port="+port,
		"--advertise-address="+host, "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--tls-cert-file="+cert, "--tls-private-key-file="+key, "--token-auth-file="+write(t, dir, "users.csv", token+",admin,1,system:masters"),
		"--service-account-issuer=https://"+address, "--service-account-key-file="+cert, "--service-account-signing-key-file="+key,
		"--enable-priority-and-fairness=false", "--watch-cache=false").With("GOGC=400")
	server.Cmd.Path = cluster.Program(t, "kube-apiserver")
	server.Start()
	cluster.Eventually(t, func() error {
		if _, err := get(t, kubelet, "https://"+address+"/readyz", token); err != nil {
			return fmt.Errorf("%w\n%s", err, &server.Stderr)
		}
		return nil
	})
	config := write(t, dir, "config", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: ca.crt}}]
users: [{name: test, user: {token: %q}}]
`, namespace, address, token))
	api := apiServer{t, []string{"HOME=" + dir, "KUBECONFIG=" + config}}
	api.run("kubectl", "create", "--validate=false", "--filename=testdata/setup.yaml")
	api.run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
	return api
}

// command returns one that knows of no other cluster.
func (api apiServer) command(name string, args ...string) *exec.Cmd {
	command := tool(api.t, name, args...)
	command.Env = api.env
	return command
}

func (api apiServer) run(name string, args ...string) string {
	api.t.Helper()
	return output(api.t, api.command(name, args...))
}

// objects returns those of the namespace that the chart can make, by kind/name.
func (api apiServer) objects() objects {
	list := api.run("kubectl", "get", "--output=json", "statefulsets,deployments,services,secrets,persistentvolumeclaims,servicemonitors,prometheusrules")
	all := objects{}
	for _, o := range decode[struct{ Items []object }](api.t, list).Items {
		all[o.Kind+"/"+o.Metadata.Name] = o
	}
	return all
}
