package catalog

import (
	"cmp"
	"errors"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector/kafka"
)

var kafkaDefaults = kafka.Config{
	Mechanism: "plain", Compression: kafka.Compressions["none"], TransactionTimeout: time.Minute,
}

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// kafkaOptions are named as in Flink and librdkafka, where those have them.
var kafkaOptions = map[string]option{
	"bootstrap.servers": {either, "Some of the brokers: `host:port`, with commas between. Required.", setServers},
	"topic": {either, "The topic. Required.", func(s *Settings, v string) error {
		if s.Kafka.Topic = v; !topicName.MatchString(v) {
			return errors.New("one topic's name: up to 249 ASCII letters, digits, dots, dashes and underscores")
		}
		return nil
	}},
	"scan.startup.mode": {
		reading, "Where a new pipeline begins: `'earliest'`, the default, `'latest'`, `'timestamp'` or `'group-offsets'`.",
		func(s *Settings, v string) error {
			return choose(&s.Kafka.Startup, strings.TrimSuffix(v, "-offset"), map[string]kafka.Startup{
				"earliest": kafka.Earliest, "latest": kafka.Latest, "timestamp": kafka.FromTimestamp, "group-offsets": kafka.GroupOffsets,
			})
		},
	},
	"scan.startup.timestamp": {reading, "For that mode: a timestamp, or milliseconds since 1970.", setSince},
	"group.id": {reading, "The consumer group that is given the committed offsets. None by default.", func(s *Settings, v string) error {
		s.Kafka.Group = v
		return nil
	}},
	"data_loss": {
		reading, "`'fail'`, the default, stops when unread records are gone. `'continue'` notes that as a bad row.",
		func(s *Settings, v string) error {
			return choose(&s.Kafka.SkipLost, v, map[string]bool{"fail": false, "continue": true})
		},
	},
	"delivery": {
		writing, "`'exactly_once'`, the default, or `'at_least_once'`, which sends each row at once.",
		func(s *Settings, v string) error {
			return choose(&s.Kafka.AtLeastOnce, strings.ReplaceAll(v, "-", "_"), map[string]bool{"exactly_once": false, "at_least_once": true})
		},
	},
	"compression": {
		writing, "`'none'`, the default, `'gzip'`, `'snappy'`, `'lz4'` or `'zstd'`.",
		func(s *Settings, v string) error {
			s.Compression = strings.ToLower(v) // Files have this option too.
			return choose(&s.Kafka.Compression, v, kafka.Compressions)
		},
	},
	"transaction.timeout": {
		writing, "How long publishing one epoch may take. 1 minute by default.",
		func(s *Settings, v string) error {
			if duration(&s.Kafka.TransactionTimeout, v, time.Second) != nil || s.Kafka.TransactionTimeout > 24*time.Hour {
				return errors.New("a length of time from 1 second to 24 hours, such as '5 minutes'")
			}
			return nil
		},
	},
	"unconfirmed": {
		writing, "What to do with an epoch that may have been published: `'fail'`, the default, `'repeat'` or `'skip'`.",
		func(s *Settings, v string) error {
			return choose(&s.Kafka.Unconfirmed, v, map[string]kafka.Verdict{"fail": kafka.Ask, "repeat": kafka.Repeat, "skip": kafka.Skip})
		},
	},
	"security.protocol": {
		either, "`'plaintext'`, the default, `'ssl'`, `'sasl_plaintext'` or `'sasl_ssl'`.",
		func(s *Settings, v string) error {
			return choose(&s.Kafka.Protocol, v, map[string]kafka.Protocol{
				"plaintext": {}, "ssl": {TLS: true}, "sasl_plaintext": {SASL: true}, "sasl_ssl": {TLS: true, SASL: true},
			})
		},
	},
	"sasl.mechanism": {
		either, "`'plain'`, the default, `'scram-sha-256'` or `'scram-sha-512'`.",
		func(s *Settings, v string) error { return chooseKey(&s.Kafka.Mechanism, v, kafka.Mechanisms) },
	},
	"sasl.username":            textOption("The user's name, or `${NAME}`.", func(c *kafka.Config) *kafka.Secret { return &c.Username }),
	"sasl.password":            textOption("The password, or `${NAME}`. A secret.", func(c *kafka.Config) *kafka.Secret { return &c.Password }),
	"ssl.ca.location":          textOption("A PEM file of the authorities to trust. The system's by default.", func(c *kafka.Config) *string { return &c.CA.Path }),
	"ssl.certificate.location": textOption("A PEM file of the client's certificate.", func(c *kafka.Config) *string { return &c.Certificate.Path }),
	"ssl.key.location":         textOption("A PEM file of that certificate's key, unencrypted.", func(c *kafka.Config) *string { return &c.Key.Path }),
	"ssl.ca.pem":               textOption("In place of that file, its text or `${NAME}`.", func(c *kafka.Config) *kafka.Secret { return &c.CA.Text }),
	"ssl.certificate.pem":      textOption("In place of that file, its text or `${NAME}`.", func(c *kafka.Config) *kafka.Secret { return &c.Certificate.Text }),
	"ssl.key.pem":              textOption("In place of that file, its text or `${NAME}`. A secret.", func(c *kafka.Config) *kafka.Secret { return &c.Key.Text }),
}

func textOption[T ~string](summary string, field func(*kafka.Config) *T) option {
	return option{either, summary, func(s *Settings, v string) error {
		*field(&s.Kafka) = T(v)
		return nil
	}}
}

func setServers(s *Settings, v string) error {
	s.Kafka.Servers = nil
	for server := range strings.SplitSeq(v, ",") {
		server = strings.TrimSpace(server)
		// Kafka's own clients ignore a listener's name, so people copy it along.
		if _, address, named := strings.Cut(server, "://"); named {
			server = address
		}
		host, port, err := net.SplitHostPort(server)
		if _, notNumber := strconv.ParseUint(port, 10, 16); err != nil || notNumber != nil || host == "" || strings.ContainsAny(host, " @/") {
			return errors.New("one or more of host:port, such as 'localhost:9092', with commas between")
		}
		s.Kafka.Servers = append(s.Kafka.Servers, server)
	}
	return nil
}

func setSince(s *Settings, v string) error {
	if millis, err := strconv.ParseInt(v, 10, 64); err == nil {
		s.Kafka.Since = time.UnixMilli(millis)
		return nil
	}
	at := column.NewVector(column.Of(column.Timestamp))
	if at.AppendParsed([]byte(v)) != nil {
		return errors.New("a timestamp such as '2026-03-01 10:00:00', or milliseconds since 1970")
	}
	s.Kafka.Since = time.UnixMicro(at.Ints[0])
	return nil
}

// checkKafka refuses options that do not go together. None may be given and ignored.
func checkKafka(list optionList, s Settings) error {
	c, needs := s.Kafka, list.needs
	return cmp.Or(
		needs("connector", len(c.Servers) > 0, "'bootstrap.servers' = 'host:port'"),
		needs("connector", c.Topic != "", "'topic' = '…'"),
		needs("scan.startup.mode", c.Startup != kafka.FromTimestamp || !c.Since.IsZero(), "'scan.startup.timestamp' = '…'"),
		needs("scan.startup.mode", c.Startup != kafka.GroupOffsets || c.Group != "", "'group.id' = '…'"),
		needs("scan.startup.timestamp", c.Startup == kafka.FromTimestamp, "'scan.startup.mode' = 'timestamp'"),
		needs("security.protocol", !c.SASL || c.Username != "" && c.Password != "", "'sasl.username' and 'sasl.password'"),
		needs("sasl.", c.SASL, "'security.protocol' = 'sasl_ssl', or 'sasl_plaintext'"),
		needs("ssl.", c.TLS, "'security.protocol' = 'ssl', or 'sasl_ssl'"),
		needs("ssl.certificate.", c.Certificate.Given() == c.Key.Given(), "'ssl.key.location' or 'ssl.key.pem'"),
		needs("ssl.key.", c.Certificate.Given() == c.Key.Given(), "'ssl.certificate.location' or 'ssl.certificate.pem'"),
		needs("ssl.ca.pem", c.CA.Path == "" || c.CA.Text == "", "'ssl.ca.location' left out, or ''"),
		needs("ssl.certificate.pem", c.Certificate.Path == "" || c.Certificate.Text == "", "'ssl.certificate.location' left out, or ''"),
		needs("ssl.key.pem", c.Key.Path == "" || c.Key.Text == "", "'ssl.key.location' left out, or ''"),
	)
}
