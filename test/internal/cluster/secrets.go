//go:build unix

package cluster

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/router/client"
)

// Secrets are what weir secrets makes. The zero Secrets are those of a cluster that has none.
type Secrets struct {
	Dir, Token, ReadToken string
	// TLS trusts the certificate, and has it as a client's too.
	TLS *tls.Config
}

// NewSecrets returns some that no other has.
func NewSecrets(t testing.TB) Secrets {
	t.Helper()
	s := Secrets{Dir: t.TempDir()}
	_, err := secure.Generate(s.Dir, nil)
	Must(t, err)
	for name, token := range map[string]*string{secure.TokenFile: &s.Token, secure.ReadTokenFile: &s.ReadToken} {
		text, err := os.ReadFile(s.Path(name))
		Must(t, err)
		*token = strings.TrimSpace(string(text))
	}
	s.TLS, err = secure.Files{CA: s.Path(secure.CAFile), Cert: s.Path(secure.CertFile), Key: s.Path(secure.KeyFile)}.Read()
	Must(t, err)
	return s
}

// Path returns that of one of the files.
func (s Secrets) Path(name string) string { return filepath.Join(s.Dir, name) }

// Env returns the settings of a server or a client command.
func (s Secrets) Env() []string {
	if s.Dir == "" {
		return nil
	}
	return []string{
		"WEIR_TOKEN_FILE=" + s.Path(secure.TokenFile), "WEIR_READ_TOKEN_FILE=" + s.Path(secure.ReadTokenFile),
		"WEIR_TLS_CA=" + s.Path(secure.CAFile), "WEIR_TLS_CERT=" + s.Path(secure.CertFile), "WEIR_TLS_KEY=" + s.Path(secure.KeyFile),
	}
}

// Client returns the options of one with the full token.
func (s Secrets) Client() client.Options { return client.Options{Token: s.Token, TLS: s.TLS} }

// Pool returns one whose calls have the full token.
func (s Secrets) Pool() *rpc.Pool {
	if s.TLS == nil {
		return &rpc.Pool{Token: s.Token}
	}
	return &rpc.Pool{Token: s.Token, TLS: s.TLS.Clone}
}
