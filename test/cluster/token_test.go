//go:build unix

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	reflectionv1 "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	_ "github.com/weirstream/weir/proto/weir/peer/v1"
	"github.com/weirstream/weir/router/client"
	"github.com/weirstream/weir/test/internal/cluster"
)

const (
	wrongToken    = "a-token-that-is-wrong"
	kafkaPassword = "the-brokers-own-password"
)

func TestTokensGuardEveryPort(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Nodes: 2, Router: true, Secure: true})
	conn := c.Connect(t)
	conn.SQL(`CREATE TABLE kept (id INT PRIMARY KEY, v INT); CREATE INDEX by_v ON kept (v); INSERT INTO kept VALUES (1, 1);
		CREATE TABLE events (n INT) WITH ('connector' = 'grpc');
		CREATE STREAMING TABLE copied WITH ('connector' = 'grpc') AS SELECT n FROM events;
		CREATE TABLE topic (n INT) WITH ('connector' = 'kafka', 'topic' = 't', 'bootstrap.servers' = '` + cluster.UnusedAddress(t) + `',
			'security.protocol' = 'sasl_ssl', 'sasl.mechanism' = 'plain', 'sasl.username' = 'u', 'sasl.password' = '` + kafkaPassword + `')`)
	const everything = "SHOW TABLES; SHOW CREATE TABLE kept; SHOW CREATE TABLE topic; SHOW CREATE STREAMING TABLE copied; SELECT * FROM kept"
	before := conn.SQL(everything)

	for _, s := range []*cluster.Server{c.Router, c.Settle(), follower(c)} {
		t.Run(s.Name+"/grpc", func(t *testing.T) { testGRPCTokens(t, s, c.Secrets) })
		t.Run(s.Name+"/http", func(t *testing.T) { testHTTPTokens(t, s, c.Secrets) })
		t.Run(s.Name+"/pg", func(t *testing.T) { testPGTokens(t, s, c.Secrets) })
		t.Run(s.Name+"/sql", func(t *testing.T) { testReadOnlySQL(t, s, c.Secrets) })
	}
	wantEqual(t, "the tables", conn.SQL(everything), before)

	t.Run("commands", func(t *testing.T) {
		c.Router.Command(t, "status").Run().WantSuccess()
		c.Router.Command(t, "status").With("WEIR_TOKEN_FILE=").Run().WantFailure("needs a token", "--token-file")
		c.Router.Command(t, "status", "--token", wrongToken).Run().WantFailure("not one that this server takes")
		c.Router.Command(t, "drain", "n1", "--token", c.Secrets.ReadToken).Run().WantFailure("read-only")
		c.Router.Command(t, "status", "--tls=false").Run().WantFailure("does it need TLS?", "--tls-ca")
		c.Router.Command(t, "status", "--tls-ca", cluster.NewSecrets(t).Path(secure.CAFile)).Run().WantFailure("unknown authority")
		c.Router.Command(t, "status", "--tls-server-name", "other").Run().WantFailure("not other")
	})
	t.Run("servers with other tokens", func(t *testing.T) {
		stranger := c.NewRouter("--token", wrongToken).Start()
		stranger.Command(t, "status", "--token", wrongToken).Run().WantFailure("refuses this server's own token")
		c.NewNode("n3", "--token", wrongToken).Launch().WantFailure("--token")
	})
	t.Run("no secret is shown", func(t *testing.T) {
		shown := conn.SQL(everything + "; SHOW NODES; SHOW STREAMING TABLES; SHOW ALL; EXPLAIN SELECT * FROM topic")
		for _, s := range c.Servers() {
			_, metrics := s.Get(t, "/metrics")
			_, page := s.Get(t, "/api/cluster")
			shown = append(shown, metrics, page, s.Process.Stderr.String())
		}
		for _, secret := range []string{c.Secrets.Token, c.Secrets.ReadToken, wrongToken, kafkaPassword} {
			if i := slices.IndexFunc(shown, func(text string) bool { return strings.Contains(text, secret) }); i >= 0 {
				t.Errorf("%s is in:\n%s", secret, shown[i])
			}
		}
		if refused := c.Router.Metrics(t)[`weir_refused_tokens_total{port="pg"}`]; refused != 2 {
			t.Errorf("the router counts %v refusals on its PostgreSQL port, and not 2", refused)
		}
	})
}

// dialWith returns a connection that shows a token.
func dialWith(t *testing.T, s *cluster.Server, secrets cluster.Secrets, token string) *grpc.ClientConn {
	secrets.Token = token
	pool := secrets.Pool()
	conn, err := pool.Conn(s.Listen())
	cluster.Must(t, err)
	t.Cleanup(func() { cluster.Must(t, pool.Close()) })
	return conn
}

// methodsOf asks a server what it serves, so that a new method is tested before anyone thinks to.
func methodsOf(t *testing.T, conn *grpc.ClientConn) (methods []string) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream, err := reflectionv1.NewServerReflectionClient(conn).ServerReflectionInfo(ctx)
	cluster.Must(t, err)
	cluster.Must(t, stream.Send(&reflectionv1.ServerReflectionRequest{MessageRequest: &reflectionv1.ServerReflectionRequest_ListServices{}}))
	response, err := stream.Recv()
	cluster.Must(t, err)
	for _, service := range response.GetListServicesResponse().Service {
		described, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service.Name))
		cluster.Must(t, err)
		for i, all := 0, described.(protoreflect.ServiceDescriptor).Methods(); i < all.Len(); i++ {
			methods = append(methods, fmt.Sprintf("/%s/%s", service.Name, all.Get(i).Name()))
		}
	}
	return methods
}

// refusalOf calls a method with an empty message, and returns the code if that is about the token.
func refusalOf(t *testing.T, conn *grpc.ClientConn, method string) codes.Code {
	ctx, cancel := context.WithTimeout(t.Context(), cluster.Patience)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, method)
	if err == nil {
		_ = stream.SendMsg(&emptypb.Empty{}) // The answer has any error.
		err = stream.RecvMsg(&emptypb.Empty{})
	}
	if rpc.Refused(err) {
		return status.Code(err)
	}
	return codes.OK
}

func testGRPCTokens(t *testing.T, s *cluster.Server, secrets cluster.Secrets) {
	none, wrong, reader := dialWith(t, s, secrets, ""), dialWith(t, s, secrets, wrongToken), dialWith(t, s, secrets, secrets.ReadToken)
	reads := []string{"Execute", "Tail", "GetMap", "GetStatus", "GetPlan", "ListRuns", "AwaitRun"}
	methods := methodsOf(t, dialWith(t, s, secrets, secrets.Token))
	wantText(t, fmt.Sprint(methods), "/Submit", "/Drain")
	for _, method := range methods {
		want := [3]codes.Code{codes.Unauthenticated, codes.Unauthenticated, codes.PermissionDenied}
		if name, _ := strings.CutPrefix(method, "/weir.v1.WeirService/"); slices.Contains(reads, name) || strings.HasPrefix(method, "/grpc.") {
			want[2] = codes.OK
		}
		if method == "/grpc.health.v1.Health/Check" {
			want = [3]codes.Code{}
		}
		wantEqual(t, method, [3]codes.Code{refusalOf(t, none, method), refusalOf(t, wrong, method), refusalOf(t, reader, method)}, want)
	}
}

func testHTTPTokens(t *testing.T, s *cluster.Server, secrets cluster.Secrets) {
	for endpoint, public := range map[string]bool{
		"GET /healthz": true, "GET /readyz": true, "GET /": true,
		"GET /metrics": false, "GET /api/cluster": false, "GET /api/maps": false, "POST /api/sql": false,
		"GET /api/hot-keys?name=events": false, "GET /api/rejected?name=copied": false,
	} {
		for token, known := range map[string]bool{"": false, wrongToken: false, secrets.Token + "x": false, secrets.ReadToken: true, secrets.Token: true} {
			method, path, _ := strings.Cut(endpoint, " ")
			request, want := s.Request(t, method, path, ""), http.StatusUnauthorized
			if request.Header.Set("Authorization", "Bearer "+token); token == "" {
				request.Header.Del("Authorization")
			}
			if public || known {
				want = http.StatusOK
			}
			code, _ := s.Do(t, request)
			wantEqual(t, endpoint+" with "+token, code, want)
		}
	}
	plain := s.Request(t, http.MethodGet, "/metrics", "")
	plain.URL.Scheme = "http"
	code, _ := s.Do(t, plain)
	wantEqual(t, "a request with no TLS", code, http.StatusBadRequest)
}

func pgURL(s *cluster.Server, secrets cluster.Secrets, token string) string {
	return fmt.Sprintf("postgres://anyone:%s@%s/weir?sslmode=verify-full&sslrootcert=%s", token, s.PG(), secrets.Path(secure.CAFile))
}

func stateOf(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return fmt.Sprint(err)
}

func testPGTokens(t *testing.T, s *cluster.Server, secrets cluster.Secrets) {
	for url, want := range map[string]string{
		pgURL(s, secrets, ""):         "28P01",
		pgURL(s, secrets, wrongToken): "28P01",
		strings.Replace(pgURL(s, secrets, secrets.Token), "verify-full", "disable", 1): "28000",
	} {
		_, err := pgx.Connect(t.Context(), url)
		wantEqual(t, url, stateOf(err), want)
	}
	out, err := exec.CommandContext(t.Context(), cluster.Program(t, "psql"), "-XAtc", "SELECT v FROM kept", pgURL(s, secrets, secrets.Token)).CombinedOutput()
	wantEqual(t, "psql's answer", fmt.Sprint(string(out), err), "1\n<nil>")
}

func testReadOnlySQL(t *testing.T, s *cluster.Server, secrets cluster.Secrets) {
	reader, err := client.Dial(s.Listen(), client.Options{Token: secrets.ReadToken, TLS: secrets.TLS})
	cluster.Must(t, err)
	defer func() { cluster.Must(t, reader.Close()) }()
	pg, err := pgx.Connect(t.Context(), pgURL(s, secrets, secrets.ReadToken))
	cluster.Must(t, err)
	defer func() { cluster.Must(t, pg.Close(t.Context())) }()

	ways := map[string]func(sql string) string{
		"gRPC": func(sql string) string { return fmt.Sprint(reader.Run(t.Context(), sql)) },
		"gRPC, as if from a router": func(sql string) string {
			return fmt.Sprint(reader.Run(metadata.AppendToOutgoingContext(t.Context(), "weir-forwarded", "1"), sql))
		},
		"a simple query": func(sql string) string { return fmt.Sprint(pg.PgConn().Exec(t.Context(), sql).Close()) },
		"a prepared statement": func(sql string) string {
			for one := range strings.SplitSeq(sql, ";") {
				if err := pg.PgConn().ExecParams(t.Context(), one, nil, nil, nil, nil).Read().Err; err != nil {
					return err.Error()
				}
			}
			return ""
		},
		"the console": func(sql string) string {
			request := s.Request(t, http.MethodPost, "/api/sql", sql)
			request.Header.Set("Authorization", "Bearer "+secrets.ReadToken)
			_, body := s.Do(t, request)
			return body
		},
	}
	for way, run := range ways {
		for _, sql := range []string{
			"INSERT INTO kept VALUES (2, 2)", "UPDATE kept SET v = 2", "DELETE FROM kept", "TRUNCATE kept", "COPY kept FROM STDIN",
			"CREATE TABLE t (n INT)", "CREATE INDEX i ON kept (v)", "DROP INDEX by_v", "DROP TABLE kept", "DROP STREAMING TABLE copied",
			"CREATE STREAMING TABLE s WITH ('connector' = 'grpc') AS SELECT n FROM events", "ALTER STREAMING TABLE copied SET ('followers' = '1')",
			"ALTER STREAMING TABLE copied PAUSE", "ALTER TABLE kept ADD w INT", "CREATE VIEW w AS SELECT 1 AS n",
			"SHOW TABLES; DROP TABLE kept", "SET default_transaction_read_only = off; DELETE FROM kept",
		} {
			if got := run(sql); !strings.Contains(got, "the token is read-only") {
				t.Errorf("%s by %s: %s", sql, way, got)
			}
		}
		const reads = "SET default_transaction_read_only = on; BEGIN; COMMIT; RESET ALL; SHOW VIEWS; SELECT * FROM kept; SHOW NODES; SHOW CREATE TABLE kept; SHOW INDEXES FROM kept; EXPLAIN SELECT n FROM events"
		if got := run(reads); got != "" && got != "<nil>" && !strings.HasSuffix(got, `{"end":true}`+"\n") {
			t.Errorf("reads by %s: %s", way, got)
		}
	}
}
