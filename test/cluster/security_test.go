//go:build unix

package cluster_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

func TestAServerRefusesToStartOpenByMistake(t *testing.T) {
	t.Parallel()
	c, secrets := cluster.New(t, cluster.Options{}), cluster.NewSecrets(t)
	empty := filepath.Join(t.TempDir(), "empty")
	writeFile(t, empty)
	cert, key := secrets.Path(secure.CertFile), secrets.Path(secure.KeyFile)
	for flags, message := range map[string]string{
		"--listen :0":                      "--listen :0 can be reached from other machines",
		"--http 0.0.0.0:0":                 "--insecure",
		"--pg [::]:0":                      "weir secrets",
		"--gossip :0":                      "--gossip :0 can be reached",
		"--token short":                    "from 16 to 1024 characters",
		"--token=":                         "no token in it",
		"--token-file " + empty:            "no token in it",
		"--token-file nowhere":             "cannot read --token-file",
		"--read-token " + wrongToken:       "needs a --token too",
		"--tls-cert " + cert:               "both --tls-cert and --tls-key",
		"--tls-ca " + cert:                 "needs --tls-cert",
		"--etcd-ca " + key:                 "no certificate in PEM form",
		"--etcd-user weir":                 "both --etcd-user and --etcd-password-file",
		"--etcd http://u:hidden@localhost": "no user or password in a URL",

		"--token " + wrongToken + " --read-token " + wrongToken:                           "would allow writes",
		"--tls-cert " + cert + " --tls-key " + cluster.NewSecrets(t).Path(secure.KeyFile): "not a pair",
	} {
		p := c.NewNode("n1", strings.Fields(flags)...).Launch().WantFailure(message)
		if said := p.Stderr.String(); strings.Contains(said, wrongToken) || strings.Contains(said, "hidden") {
			t.Errorf("%s shows a secret: %s", flags, said)
		}
	}
	c.NewRouter("--http", ":0").Launch().WantFailure("--http :0 can be reached from other machines")
	// The router gets as far as etcd, which is after it has taken its ports.
	c.NewRouter("--pg", ":0", "--insecure", "--etcd", "http://u@localhost").Launch().WantFailure("whoever reaches this server may do anything", "in a URL")
}

func TestOtherSitesCannotUseAServerWithNoToken(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Alone: true, Flags: []string{"--http-host", "weir.example"}})
	post := func(host, header, value string) int {
		request := c.Front().Request(t, http.MethodPost, "/api/sql", "SHOW TABLES")
		request.Host = host
		request.Header.Set(header, value)
		code, _ := c.Front().Do(t, request)
		return code
	}
	for _, host := range []string{"localhost:7071", "127.0.0.1:1", "[::1]:7071", "Weir.Example"} {
		wantEqual(t, host, post(host, "Sec-Fetch-Site", "same-origin"), http.StatusOK)
		wantEqual(t, host+" from another site", post(host, "Sec-Fetch-Site", "cross-site"), http.StatusForbidden)
		wantEqual(t, host+" from another port", post(host, "Sec-Fetch-Site", "same-site"), http.StatusForbidden)
		wantEqual(t, host+" from an old browser", post(host, "Origin", "http://other.example"), http.StatusForbidden)
	}
	for _, host := range []string{"other.example:7071", "localhost.other.example", "127.0.0.1.other.example"} {
		wantEqual(t, host, post(host, "Sec-Fetch-Site", "same-origin"), http.StatusForbidden)
	}
}

func TestCertificatesAreReplacedWithNoRestart(t *testing.T) {
	t.Parallel()
	c, next := cluster.Start(t, cluster.Options{Nodes: 1, Router: true, Secure: true}), cluster.NewSecrets(t)
	replace := func(name string) {
		data, err := os.ReadFile(next.Path(name))
		cluster.Must(t, err)
		cluster.Must(t, os.WriteFile(c.Secrets.Path(name), data, 0o600))
	}
	replace(secure.CertFile)
	cluster.Eventually(t, func() error {
		if code, _ := c.Router.Get(t, "/healthz"); code != http.StatusOK || !strings.Contains(c.Router.Process.Stderr.String(), "not a pair") {
			return fmt.Errorf("with half of a new pair: status %d, and no warning", code)
		}
		return nil
	})
	replace(secure.KeyFile)
	replace(secure.CAFile)
	for _, s := range c.Servers() {
		for _, address := range []string{s.Listen(), s.HTTP()} {
			cluster.Eventually(t, func() error {
				conn, err := tls.Dial("tcp", address, &tls.Config{RootCAs: next.TLS.RootCAs, NextProtos: []string{"h2", "http/1.1"}})
				if err != nil {
					return err
				}
				return conn.Close()
			})
		}
	}
	// The router, which has not been restarted, must trust the new authority.
	c.Nodes[0].Stop()
	c.Nodes[0].Start()
	pg, err := pgx.Connect(t.Context(), pgURL(c.Router, next, c.Secrets.Token))
	cluster.Must(t, err)
	_, err = pg.Exec(t.Context(), "CREATE TABLE t (n INT)")
	cluster.Must(t, err)
	cluster.Must(t, pg.Close(t.Context()))
	weir.Command(t, c.Dir, "health", "--http", c.Router.HTTP()).With(next.Env()...).Run().WantSuccess()
}

func TestEtcdWithTLSAndUsers(t *testing.T) {
	t.Parallel()
	c, secrets := cluster.New(t, cluster.Options{}), cluster.NewSecrets(t)
	c.Etcd.Kill()
	c.Etcd = cluster.StartEtcdWith(t, secrets)
	etcd, ctx := c.Etcd.Client(), t.Context()
	const password = "etcds-own-password"
	for _, user := range []string{"root", "streams"} {
		_, noUser := etcd.UserAdd(ctx, user, password)
		_, noRole := etcd.RoleAdd(ctx, user)
		_, noRight := etcd.RoleGrantPermission(ctx, user, "/weir/", clientv3.GetPrefixRangeEnd("/weir/"), clientv3.PermissionType(clientv3.PermReadWrite))
		_, noGrant := etcd.UserGrantRole(ctx, user, user)
		wantEqual(t, "making "+user, []error{noUser, noRole, noRight, noGrant}, make([]error, 4))
	}
	_, err := etcd.AuthEnable(ctx)
	cluster.Must(t, err)

	trust := []string{"--etcd-ca", secrets.Path(secure.CAFile)}
	shown := append([]string{"--etcd-cert", secrets.Path(secure.CertFile), "--etcd-key", secrets.Path(secure.KeyFile)}, trust...)
	refused := map[string]*weir.Process{
		"does it need TLS":      c.NewRouter().Launch(),
		"another --etcd-cert":   c.NewRouter(trust...).Launch(),
		"unknown authority":     c.NewRouter("--etcd", "https://"+c.Etcd.Address).Launch(),
		"give --etcd-user":      c.NewRouter(shown...).Launch(),
		"authentication failed": c.NewRouter(append([]string{"--etcd-user", "streams", "--etcd-password", "other"}, shown...)...).Launch(),
	}
	n := c.AddNode(append([]string{"--etcd-user", "streams", "--etcd-password", password}, shown...)...)
	for message, p := range refused {
		p.WantFailure(message)
	}

	// Those refusals took three seconds, so the token that the node began with has expired.
	conn := n.Connect(t)
	conn.SQL("CREATE TABLE t (n INT) WITH ('connector' = 'grpc')")
	next := 0
	conn.Submit("t", `{"n":0}`)
	for rows, err := range conn.Tail(ctx, "t", client.TailOptions{FromStart: true}) {
		cluster.Must(t, err)
		wantEqual(t, "a row", string(rows.Lines), fmt.Sprintf("{\"n\":%d}\n", next))
		if next++; next == 3 {
			break
		}
		conn.Submit("t", fmt.Sprintf(`{"n":%d}`, next))
	}
	if log := n.Process.Stderr.String(); strings.Contains(log, password) || strings.Contains(log, "WARN") {
		t.Errorf("the node logged:\n%s", log)
	}
}

func TestAServerCanWaitForEtcd(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	c.Etcd.Kill()
	patient := c.NewRouter("--etcd-wait", "1m")
	patient.Launch()
	c.NewRouter("--etcd-wait", "4s").Launch().WantFailure("did not answer")
	c.Etcd.Start()
	patient.AwaitReady()
}

// Each round of a change of token is a rolling restart, so this is the middle one.
func TestARollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{Nodes: 3, Secure: true, Files: true})
	const newToken = "the-token-that-comes-next"
	writeFile(t, c.Secrets.Path(secure.TokenFile), c.Secrets.Token, newToken)
	addresses := []string{cluster.UnusedAddress(t), cluster.UnusedAddress(t)}
	c.Router = c.NewRouter("--listen", addresses[0])
	c.Start()
	second := c.NewRouter("--listen", addresses[1]).Start()
	c.Connect(t).SQL("CREATE TABLE kept (id BIGINT PRIMARY KEY)")
	l := defineLoad(t, c)

	// One client knows both routers, and the other must wait for the only one that it knows.
	var inserted int
	for i, address := range []string{strings.Join(addresses, ","), addresses[0]} {
		options := c.Secrets.Client()
		options.ThroughServer = i == 1
		weir, err := client.Dial(address, options)
		cluster.Must(t, err)
		t.Cleanup(func() { cluster.Must(t, weir.Close()) })
		l.withWriter(&cluster.Conn{Client: weir})
		l.repeat("SQL by "+address, func() error {
			if _, err := weir.Status(t.Context()); err != nil || i == 1 {
				return err
			}
			inserted++
			return weir.Run(t.Context(), fmt.Sprintf("INSERT INTO kept VALUES (%d); SELECT COUNT(*) FROM kept; SHOW TABLES", inserted))
		})
	}
	l.advance(3)
	writeFile(t, c.Secrets.Path(secure.TokenFile), newToken, c.Secrets.Token)
	for _, s := range append(c.Servers(), second) {
		s.Stop()
		s.Start()
		l.advance(3)
		balance(t, c.Connect(t))
	}
	l.finish()
	conn := c.Connect(t)
	wantEqual(t, "the rows inserted", conn.Rows("SELECT COUNT(*) AS n FROM kept")[0].Int("n"), inserted)
	wantEqual(t, "restarts", sum(conn.Rows("SHOW STREAMING TABLES"), "restarts"), 0)
}
