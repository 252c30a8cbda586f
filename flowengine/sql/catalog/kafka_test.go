package catalog_test

import (
	"strings"
	"testing"

	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

func kafkaTable(columns, options string) (*catalog.Table, error) {
	script := &syntax.Script{Name: "t.sql", Text: "CREATE TABLE t (" + columns + ") WITH ('connector' = 'kafka', " + options + ")"}
	return parseTable(script)
}

func parseTable(script *syntax.Script) (*catalog.Table, error) {
	statements, err := syntax.Parse(script)
	if err != nil {
		return nil, err
	}
	return catalog.NewTable(script, statements[0].(*syntax.CreateTable), nil)
}

const (
	place  = "'topic' = 'a', 'bootstrap.servers' = 'h:1'"
	signIn = place + ", 'security.protocol' = 'SASL_SSL', 'sasl.username' = 'u', "
)

func TestKafkaTablesThatAreRefused(t *testing.T) {
	for _, c := range []struct{ columns, options, want string }{
		{"a INT", "'topic' = 'a'", "needs 'bootstrap.servers'"},
		{"a INT", "'bootstrap.servers' = 'h:1'", "needs 'topic'"},
		{"a INT", "'topic' = 'a;b', 'bootstrap.servers' = 'h:1'", "one topic's name"},
		{"a INT", "'topic' = 'a', 'bootstrap.servers' = 'localhost'", "host:port"},
		{"a INT", "'topic' = 'a', 'properties.bootstrap.servers' = 'h:1'", "did you mean bootstrap.servers"},
		{"a INT", place + ", 'scan.startup.mode' = 'timestamp'", "needs 'scan.startup.timestamp'"},
		{"a INT", place + ", 'scan.startup.timestamp' = '2026-01-01'", "needs 'scan.startup.mode' = 'timestamp'"},
		{"a INT", place + ", 'scan.startup.mode' = 'group-offsets'", "needs 'group.id'"},
		{"a INT", place + ", 'sasl.username' = 'u'", "needs 'security.protocol'"},
		{"a INT", place + ", 'ssl.ca.location' = 'ca.pem'", "needs 'security.protocol'"},
		{"a INT", place + ", 'security.protocol' = 'sasl_ssl'", "needs 'sasl.username' and 'sasl.password'"},
		{"a INT", place + ", 'security.protocol' = 'ssl', 'ssl.certificate.location' = 'c'", "needs 'ssl.key.location'"},
		{"a INT", place + ", 'path' = 'a'", "the kafka connector has no 'path'"},
		{"a BIGINT METADATA FROM 'ofset'", place, "did you mean offset"},
		{"a INT METADATA FROM 'offset'", place, "declare it as BIGINT"},
		{"key VARCHAR NOT NULL METADATA", place, "a message may have no key"},
		{"a VARCHAR METADATA FROM key", place, "single quotes"},
	} {
		if _, err := kafkaTable(c.columns, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("(%s) WITH %s gives %v, want %q", c.columns, c.options, err, c.want)
		}
	}
}

func TestAKafkaTableIsStoredWholeAndShownWithoutSecrets(t *testing.T) {
	table, err := kafkaTable("offset BIGINT METADATA VIRTUAL, h VARCHAR METADATA FROM 'headers.it''s'", signIn+"'sasl.password' = 'hunter''2'")
	if err != nil {
		t.Fatal(err)
	}
	again, err := parseTable(&syntax.Script{Text: table.SQL(catalog.WithSecrets)})
	if err != nil || again.Kafka.Password != "hunter'2" || again.Metadata(0) != "offset" || again.Metadata(1) != "headers.it's" {
		t.Errorf("it is stored as %s, which gives %v", table.SQL(catalog.WithSecrets), err)
	}
	if shown := table.SQL(catalog.WithoutSecrets); strings.Contains(shown, "hunter") || !strings.Contains(shown, "'sasl.username' = 'u'") {
		t.Errorf("it is shown as %s", shown)
	}
}

func TestAnErrorHidesNothingButSecrets(t *testing.T) {
	for _, shown := range []string{
		"'security.protocol' = 'sasl_plaintext', 'nope' = 1",
		"'sasl.password' = '${PASSWORD}', 'nope' = 1",
		"'group.id' = 'secrets', 'nope' = 1",
	} {
		if _, err := kafkaTable("a INT", "\n"+shown); err == nil || !strings.Contains(err.Error(), shown) {
			t.Errorf("%s gives %v", shown, err)
		}
	}
	const columns = `password VARCHAR, "secret" VARCHAR, a.password`
	if _, err := kafkaTable(columns, place); err == nil || !strings.Contains(err.Error(), columns) {
		t.Errorf("got %v", err)
	}
}

func TestNoErrorShowsASecret(t *testing.T) {
	for _, options := range []string{
		"'sasl.password' = 'hunter2', 'nope' = 1",
		"'sasl.pasword' = 'hunter2'",
		"'properties.sasl.jaas.config' = 'Login required password=\"hunter2\";'",
		"'sasl.password' 'hunter2'",
		"'sasl.password' = 'a'hunter2'",
		"'sasl.password' = 'a b''c, hunter2' 'x' = 1",
		"'sasl.password' = \"hunter2\" x",
		"sasl.password = hunter2-hunter2",
		"'sasl.password' = 2hunter2",
		"'sasl.password': 'hunter2'",
		"'sasl.password' = 'hunter2",
		"'sasl.password' /* live */ = 'hunter2', 'nope' = 1",
		"'sasl.password' = 'it's hunter2'",
		"'password'='hunter2'",
		"'group.id' = 'sasl_plaintext', 'sasl.password' = 'a)9,b hunter2', 'nope' = 1",
		"'sasl.password' = 'x', 'ssl.key.pem' = '-----\nhunter2', 'nope' = 1",
	} {
		if _, err := kafkaTable("a INT", signIn+options); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s gives %v", options, err)
		}
	}
}
