//go:build unix

package broker

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"text/template"

	"github.com/weirstream/weir/test/internal/cluster"
	"github.com/weirstream/weir/test/internal/weir"
)

// clusterID is any UUID in base 64.
const clusterID = "d2Vpci10ZXN0LWJyb2tlcg"

// quickStart trades the JVM's top speed for a start in seconds. WEIR_TEST_KAFKA_JVM replaces it.
var quickStart = []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"}

var properties = template.Must(template.New("").Parse(`
node.id=1
process.roles=broker,controller
controller.quorum.voters=1@{{.Controller}}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAINTEXT
listeners=CONTROLLER://{{.Controller}},PLAINTEXT://{{.Plain}}
{{- with .Secure}},SSL://{{.MutualTLS}},SASL_SSL://{{.SASLOverTLS}},SASL_PLAINTEXT://{{.SASL}}{{end}}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT
log.dirs={{.Dir}}/data
auto.create.topics.enable=false

offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
transaction.abort.timed.out.transaction.cleanup.interval.ms=250

# Tests' records have old timestamps, and only tests delete them.
log.retention.ms=-1
log.initial.task.delay.ms=0
log.cleaner.backoff.ms=250
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=1048576
num.network.threads=2
num.io.threads=4
background.threads=2

# A broker that was killed can register again only once its session has run out.
broker.session.timeout.ms=4000
broker.heartbeat.interval.ms=250

ssl.keystore.type=PEM
ssl.keystore.location={{.Dir}}/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location={{.Secure.CA}}
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
{{range .SASLListeners -}}
listener.name.{{.}}.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_{{$.User}}="{{$.Password}}";
listener.name.{{.}}.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
listener.name.{{.}}.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
{{end}}`))

// apache is the data directory of an Apache Kafka in KRaft mode. Its fields fill in properties.
type apache struct {
	Dir, Plain, Controller string
	Secure                 Secure
	SASLListeners          []string
	User, Password         string

	jars string
}

func formatApache(t testing.TB, jars, dir, address string, features []string) *apache {
	t.Helper()
	a := &apache{
		Dir: dir, Plain: address, Controller: cluster.UnusedAddress(t), Secure: newSecure(t, dir),
		SASLListeners: []string{"sasl_ssl", "sasl_plaintext"}, User: User, Password: Password, jars: jars,
	}
	var text strings.Builder
	cluster.Must(t, properties.Execute(&text, a))
	cluster.Must(t, os.WriteFile(a.config(), []byte(text.String()), 0o600))
	scram := fmt.Sprintf("=[name=%s,password=%s]", User, Password)
	format := a.java(t, "kafka.tools.StorageTool", "format", "--config", a.config(), "--cluster-id", clusterID,
		"--add-scram", "SCRAM-SHA-256"+scram, "--add-scram", "SCRAM-SHA-512"+scram)
	for _, feature := range features {
		format.Args = append(format.Args, "--feature", feature)
	}
	if output, err := format.CombinedOutput(); err != nil {
		t.Fatalf("format the broker's directory: %v\n%s", err, output)
	}
	return a
}

func (a *apache) config() string { return filepath.Join(a.Dir, "server.properties") }

func (a *apache) java(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	tuning := quickStart
	if flags, ok := os.LookupEnv(jarsVariable + "_JVM"); ok {
		tuning = strings.Fields(flags)
	}
	// The codecs unpack their native libraries in the temporary directory, and a kill leaves them there.
	fixed := []string{"-Djava.io.tmpdir=" + a.Dir, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(a.jars, "*")}
	return exec.Command(cluster.Program(t, "java"), slices.Concat(tuning, fixed, args)...)
}

// jvm is one run of Apache Kafka.
type jvm struct {
	command *exec.Cmd
	output  weir.Output
	exited  chan struct{}
}

func (a *apache) start(t testing.TB) *jvm {
	t.Helper()
	j := &jvm{command: a.java(t, "kafka.Kafka", a.config()), exited: make(chan struct{})}
	j.command.Stdout, j.command.Stderr = &j.output, &j.output
	cluster.Must(t, j.command.Start())
	// The watchdog's input ends when this process does, however it does.
	watchdog := exec.Command("sh", "-c", `trap '' INT TERM HUP; read -r _; kill -9 "$0"`, fmt.Sprint(j.command.Process.Pid))
	_, err := watchdog.StdinPipe()
	if err == nil {
		err = watchdog.Start()
	}
	go func() {
		defer close(j.exited)
		_ = j.command.Wait() // ProcessState has the outcome.
		if watchdog.Process != nil {
			_, _ = watchdog.Process.Kill(), watchdog.Wait() // It has nothing left to watch.
		}
	}()
	if err != nil {
		j.kill()
		t.Fatal(err)
	}
	return j
}

func (j *jvm) failure() error {
	select {
	case <-j.exited:
		return fmt.Errorf("the broker has gone, with %s:\n%s", j.command.ProcessState, j.log())
	default:
		return nil
	}
}

func (j *jvm) log() string { return j.output.String() }

func (j *jvm) pause() { j.signal(syscall.SIGSTOP) }

func (j *jvm) resume() { j.signal(syscall.SIGCONT) }

func (j *jvm) kill() {
	j.signal(syscall.SIGKILL)
	<-j.exited
}

func (j *jvm) signal(signal os.Signal) {
	_ = j.command.Process.Signal(signal) // It may have exited, as failure will tell.
}
