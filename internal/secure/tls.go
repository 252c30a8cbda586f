package secure

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rereadAfter is how long what was read from the files is trusted to be what they have.
const rereadAfter = time.Second

// ReadFile returns the text of a file, as UTF-8.
func ReadFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	return data, err
}

// Files are the paths of PEM files. Each may be missing.
type Files struct {
	// Flag is what the names of their flags begin with.
	Flag string
	// Cert and Key are the process's own, and CA replaces the system's authorities.
	Cert, Key, CA string
	// ServerName is what a server's certificate must be for, if not for the host that is dialled.
	ServerName string
}

// Read returns the settings that the files now have, for a server or a client.
func (f Files) Read() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: f.ServerName}
	if f.CA != "" {
		authorities, err := ReadFile(f.CA)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s-ca: %w", f.Flag, err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s-ca %s has no certificate in PEM form, which begins with -----BEGIN CERTIFICATE-----", f.Flag, f.CA)
		}
	}
	if f.Cert == "" && f.Key == "" {
		return config, nil
	} else if f.Cert == "" || f.Key == "" {
		return nil, fmt.Errorf("give both %s-cert and %[1]s-key, or neither", f.Flag)
	}
	cert, err := ReadFile(f.Cert)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s-cert: %w", f.Flag, err)
	}
	key, err := ReadFile(f.Key)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s-key: %w", f.Flag, err)
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return nil, fmt.Errorf("%s-cert %s and %[1]s-key %[3]s are not a pair in PEM form, with the key unencrypted: %[4]w", f.Flag, f.Cert, f.Key, err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

// TLS gives the settings for a new connection, which the caller may change. It is nil where there is no TLS.
type TLS func() *tls.Config

// Follow returns settings that keep up with the files. While those are broken, as they are
// between the writing of a certificate and of its key, the last good ones stay.
func (f Files) Follow(log *slog.Logger) (TLS, error) {
	current, err := f.Read()
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	read, complaint := time.Now(), ""
	return func() *tls.Config {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) >= rereadAfter {
			read = time.Now()
			if next, err := f.Read(); err == nil {
				current, complaint = next, ""
			} else if err.Error() != complaint {
				complaint = err.Error()
				log.Warn("keeping the certificates that were read before", "error", err)
			}
		}
		return current.Clone()
	}, nil
}

// Server returns the settings of a listener that speaks some protocols, by their ALPN names.
func (t TLS) Server(protocols ...string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12, NextProtos: protocols,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return &t().Certificates[0], nil },
	}
}
