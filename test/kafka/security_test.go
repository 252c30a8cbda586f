//go:build unix

package kafka_test

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/test/internal/broker"
	"github.com/weirstream/weir/test/internal/cluster"
)

const wrongPassword = "not-the-password-0815"

func (j *job) secure(settings options) {
	maps.Copy(j.source, settings)
	maps.Copy(j.sink, settings)
}

func login(s broker.Secure, mechanism, password string) options {
	return options{
		"bootstrap.servers": s.SASL, "security.protocol": "sasl_plaintext",
		"sasl.mechanism": mechanism, "sasl.username": broker.User, "sasl.password": password,
	}
}

// overTLS has a login go to the listener for TLS, and trust an authority.
func overTLS(t *testing.T, s broker.Secure, ca string, login options) options {
	maps.Copy(login, options{"bootstrap.servers": s.SASLOverTLS, "security.protocol": "sasl_ssl", "ssl.ca.pem": readFile(t, ca)})
	return login
}

func mutualTLS(t *testing.T, s broker.Secure) options {
	return options{
		"bootstrap.servers": s.MutualTLS, "security.protocol": "ssl",
		"ssl.ca.pem": readFile(t, s.CA), "ssl.certificate.pem": readFile(t, s.Certificate), "ssl.key.pem": readFile(t, s.Key),
	}
}

func wantNoSecret(t *testing.T, s broker.Secure, text string) {
	t.Helper()
	keyLine := strings.Split(readFile(t, s.Key), "\n")[2]
	for _, secret := range []string{broker.Password, wrongPassword, keyLine} {
		if strings.Contains(text, secret) {
			t.Errorf("the secret %s is in:\n%.2000s", secret, text)
		}
	}
}

// contents returns that of all the files below a directory.
func contents(t *testing.T, dir string) string {
	t.Helper()
	var all strings.Builder
	cluster.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all.WriteString(readFile(t, path))
		}
		return err
	}))
	return all.String()
}

func (j *job) showAll() string {
	return fmt.Sprintf("SHOW TABLES; SHOW CREATE TABLE %s; SHOW CREATE STREAMING TABLE %s; EXPLAIN %s; SHOW STREAMING TABLES;", j.table, j.name, j.query)
}

func TestEveryWayToConnectWorksAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	ways := map[string]func(*job, broker.Secure) options{
		"certificates in files": func(_ *job, s broker.Secure) options {
			return options{
				"bootstrap.servers": s.MutualTLS, "security.protocol": "ssl",
				"ssl.ca.location": s.CA, "ssl.certificate.location": s.Certificate, "ssl.key.location": s.Key,
			}
		},
		"certificates in the script": func(j *job, s broker.Secure) options { return mutualTLS(j.t, s) },
		"a key in the environment": func(j *job, s broker.Secure) options {
			o := mutualTLS(j.t, s)
			j.env, o["ssl.key.pem"] = []string{"KEY=" + o["ssl.key.pem"]}, "${KEY}"
			return o
		},
	}
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		ways[mechanism] = func(_ *job, s broker.Secure) options { return login(s, mechanism, broker.Password) }
		ways[mechanism+" over TLS"] = func(j *job, s broker.Secure) options {
			j.env = []string{"PASSWORD=" + broker.Password}
			return overTLS(j.t, s, s.CA, login(s, mechanism, "${PASSWORD}"))
		}
	}
	for name, way := range ways {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			s := j.broker.Secure(t)
			j.secure(way(j, s))
			j.group()
			j.Produce(j.in, 0, ids(0, 10)...)
			p := runScript(t, j.dir, j.sql()+j.showAll(), j.env)
			j.awaitGroup(10)
			j.finish(p, ids(0, 10))
			wantText(t, p.Stdout.String(), "security.protocol")
			wantNoSecret(t, s, p.Stdout.String()+p.Stderr.String()+contents(t, filepath.Join(j.dir, "state")))
		})
	}
}

func TestWrongCredentialsAreRefusedAtTheStartAndNotShown(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings func(*testing.T, broker.Secure) options
		message  string
	}{
		"a password for PLAIN": {func(_ *testing.T, s broker.Secure) options { return login(s, "plain", wrongPassword) }, "password"},
		"a password for SCRAM": {func(t *testing.T, s broker.Secure) options {
			return overTLS(t, s, s.CA, login(s, "scram-sha-512", wrongPassword))
		}, "password"},
		"another authority": {func(t *testing.T, s broker.Secure) options {
			return overTLS(t, s, s.OtherCA, login(s, "plain", broker.Password))
		}, "certificate"},
		"no certificate": {func(t *testing.T, s broker.Secure) options {
			return options{"bootstrap.servers": s.MutualTLS, "security.protocol": "ssl", "ssl.ca.pem": readFile(t, s.CA)}
		}, "certificate"},
		"no TLS":  {func(_ *testing.T, s broker.Secure) options { return options{"bootstrap.servers": s.MutualTLS} }, "security.protocol"},
		"no SASL": {func(_ *testing.T, s broker.Secure) options { return options{"bootstrap.servers": s.SASL} }, "security.protocol"},
		"a misspelt option beside a password": {func(_ *testing.T, s broker.Secure) options {
			o := login(s, "plain", broker.Password)
			o["sasl.passwort"] = wrongPassword
			return o
		}, "sasl.passwort"},
		"a wrong value beside a password": {func(_ *testing.T, s broker.Secure) options { return login(s, "scrum", broker.Password) }, "sasl.mechanism"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, 1)
			s := j.broker.Secure(t)
			j.secure(c.settings(t, s))
			wantNoSecret(t, s, j.wantRefusal(c.message))
		})
	}
}

func TestANodeUsesOnlyTheSecretsThatItsOperatorAllows(t *testing.T) {
	j := newJob(t, 2)
	s := j.broker.Secure(t)
	c := cluster.Start(t, cluster.Options{
		Nodes: 2, Flags: []string{"--secret-env", "OTHER,ALLOWED"}, Env: []string{"ALLOWED=" + broker.Password, "PRIVATE=" + broker.Password},
	})
	conn := c.Connect(t)
	maps.Copy(j.source, overTLS(t, s, s.CA, login(s, "scram-sha-256", "${PRIVATE}")))
	maps.Copy(j.sink, mutualTLS(t, s))
	_, err := conn.Try(j.sql())
	wantText(t, fmt.Sprint(err), "PRIVATE", "--secret-env")

	j.source["sasl.password"] = "${ALLOWED}"
	conn.SQL(j.sql())
	j.Produce(j.in, 0, ids(0, 10)...)
	j.Produce(j.in, 1, ids(10, 20)...)
	j.wantOutput(ids(0, 20))
	shown := fmt.Sprint(err, conn.SQL(j.showAll()))

	// A secret that an ALTER gives is kept as close as one from a CREATE, and used.
	conn.SQL("ALTER TABLE events SET ('sasl.password' = '" + broker.Password + "')")
	j.Produce(j.in, 0, ids(20, 30)...)
	j.wantOutput(ids(0, 30))
	shown += fmt.Sprint(conn.SQL(j.showAll()))
	c.Stop()
	wantNoSecret(t, s, shown+c.Nodes[0].Process.Stderr.String()+c.Nodes[1].Process.Stderr.String()+contents(t, c.Store))
}
