//go:build unix

package broker

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/weirstream/weir/test/internal/cluster"
)

// User and Password log in with PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.
const (
	User     = "alice-the-user"
	Password = "open-sesame-4711"
)

// Secure has the listeners that want proof of a client, and the paths of PEM files for them.
type Secure struct {
	// MutualTLS is an SSL listener that requires Certificate. SASLOverTLS asks for none.
	MutualTLS, SASLOverTLS, SASL string
	// CA has signed Certificate, whose key is Key, and the broker's. OtherCA has signed neither.
	CA, Certificate, Key, OtherCA string
}

// Secure returns the listeners that only a real broker has, or else skips the test.
func (b *Broker) Secure(t testing.TB) Secure {
	t.Helper()
	b.NeedReal(t)
	return b.apache.Secure
}

func newSecure(t testing.TB, dir string) Secure {
	t.Helper()
	write := func(name string, blocks ...[]byte) string {
		path := filepath.Join(dir, name)
		cluster.Must(t, os.WriteFile(path, slices.Concat(blocks...), 0o600))
		return path
	}
	ca := newIdentity(t, "ca", nil)
	client, broker := newIdentity(t, "client", ca), newIdentity(t, "broker", ca)
	write("broker.pem", broker.keyPEM, broker.certificatePEM)
	return Secure{
		MutualTLS: cluster.UnusedAddress(t), SASLOverTLS: cluster.UnusedAddress(t), SASL: cluster.UnusedAddress(t),
		CA: write("ca.pem", ca.certificatePEM), OtherCA: write("other-ca.pem", newIdentity(t, "other", nil).certificatePEM),
		Certificate: write("client.pem", client.certificatePEM), Key: write("client.key", client.keyPEM),
	}
}

type identity struct {
	certificate            *x509.Certificate
	key                    *ecdsa.PrivateKey
	certificatePEM, keyPEM []byte
}

// newIdentity returns one for loopback or, with no signer, an authority.
func newIdentity(t testing.TB, name string, signer *identity) *identity {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	cluster.Must(t, err)
	id := &identity{key: key, certificate: &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: signer == nil, BasicConstraintsValid: true,
	}}
	if signer == nil {
		signer = id
	}
	signed, err := x509.CreateCertificate(rand.Reader, id.certificate, signer.certificate, key.Public(), signer.key)
	cluster.Must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	cluster.Must(t, err)
	id.certificatePEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	id.keyPEM = pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})
	return id
}
