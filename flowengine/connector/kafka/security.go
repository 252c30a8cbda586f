package kafka

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Security says how to reach the brokers and sign in.
type Security struct {
	Protocol
	// Mechanism is a key of Mechanisms.
	Mechanism          string
	Username, Password Secret
	// CA replaces the system's authorities. Certificate and Key are the client's.
	CA, Certificate, Key PEM
}

// Protocol says which layers a listener has.
type Protocol struct{ TLS, SASL bool }

// Mechanisms has the ways to sign in, by name.
var Mechanisms = map[string]func(username, password string) sasl.Mechanism{
	"plain":         func(u, p string) sasl.Mechanism { return plain.Auth{User: u, Pass: p}.AsMechanism() },
	"scram-sha-256": func(u, p string) sasl.Mechanism { return scram.Auth{User: u, Pass: p}.AsSha256Mechanism() },
	"scram-sha-512": func(u, p string) sasl.Mechanism { return scram.Auth{User: u, Pass: p}.AsSha512Mechanism() },
}

// Secret is some text, or ${NAME} for that of a variable.
type Secret string

// Variable returns the name of the one that the secret stands for, if it does.
func (s Secret) Variable() (name string, ok bool) {
	name, opens := strings.CutPrefix(string(s), "${")
	name, closes := strings.CutSuffix(name, "}")
	return name, opens && closes
}

func (s Secret) reveal(h Host) (string, error) {
	if name, ok := s.Variable(); ok {
		return h.Variable(name)
	}
	return string(s), nil
}

// PEM is certificates or a key, in a file or as text.
type PEM struct {
	Path string
	Text Secret
}

// Given reports whether there is either.
func (p PEM) Given() bool { return p != PEM{} }

func (p PEM) read(h Host) ([]byte, error) {
	if p.Path != "" {
		data, err := h.ReadFile(p.Path)
		if err == nil {
			data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
		}
		return data, err
	}
	text, err := p.Text.reveal(h)
	return []byte(text), err
}

func (s Security) options(h Host) (options []kgo.Opt, err error) {
	if s.TLS {
		config, err := s.tlsConfig(h)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if s.SASL {
		username, noUsername := s.Username.reveal(h)
		password, noPassword := s.Password.reveal(h)
		options, err = append(options, kgo.SASL(Mechanisms[s.Mechanism](username, password))), errors.Join(noUsername, noPassword)
	}
	return options, err
}

func (s Security) tlsConfig(h Host) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CA.Given() {
		authorities, err := s.CA.read(h)
		if err != nil {
			return nil, fmt.Errorf("cannot read the 'ssl.ca': %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, errors.New("the 'ssl.ca' has no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----")
		}
	}
	if s.Certificate.Given() {
		certificate, noCertificate := s.Certificate.read(h)
		key, noKey := s.Key.read(h)
		if err := errors.Join(noCertificate, noKey); err != nil {
			return nil, fmt.Errorf("cannot read the 'ssl.certificate' or 'ssl.key': %w", err)
		}
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return nil, fmt.Errorf("the 'ssl.certificate' and 'ssl.key' are not a pair in PEM form, with the key unencrypted: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
