package secure

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/weirstream/weir/internal/disk"
)

// The names of the files that Generate makes. Those of TLS are as in Kubernetes' secrets.
const (
	TokenFile     = "token"
	ReadTokenFile = "read-token"
	CAFile        = "ca.crt"
	CertFile      = "tls.crt"
	KeyFile       = "tls.key"
)

const certificateYears = 10

var hostName = regexp.MustCompile(`^(\*\.)?[\w-]+(\.[\w-]+)*$`)

// Generate makes the secrets that a directory lacks, and returns their names. It changes none that is there.
func Generate(dir string, hosts []string) (made []string, err error) {
	if err := disk.MakeDir(dir); err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, name := range []string{TokenFile, ReadTokenFile} {
		if missing(dir, name) {
			files[name] = []byte(rand.Text() + "\n")
		}
	}
	// The certificate is written last, so without it the others are what a crash has left.
	if missing(dir, CertFile) {
		if files[CAFile], files[CertFile], files[KeyFile], err = certify(slices.Concat([]string{"weir", "localhost", "127.0.0.1", "::1"}, hosts)); err != nil {
			return nil, err
		}
	} else if err := covers(dir, hosts); err != nil {
		return nil, err
	}
	for _, name := range []string{TokenFile, ReadTokenFile, CAFile, KeyFile, CertFile} {
		if files[name] != nil {
			if err := disk.ReplaceAs(filepath.Join(dir, name), files[name], 0o640); err != nil {
				return made, err
			}
			made = append(made, name)
		}
	}
	return made, nil
}

func missing(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return errors.Is(err, fs.ErrNotExist)
}

func covers(dir string, hosts []string) error {
	files := Files{Flag: "--tls", Cert: filepath.Join(dir, CertFile), Key: filepath.Join(dir, KeyFile)}
	config, err := files.Read()
	if err != nil {
		return err
	}
	leaf := config.Certificates[0].Leaf
	for _, host := range hosts {
		if !slices.Contains(leaf.DNSNames, host) && leaf.VerifyHostname(host) != nil {
			return fmt.Errorf("%s is there already, and is not for %s: delete it to have a new one, with a new %s", files.Cert, host, CAFile)
		}
	}
	return nil
}

// certify returns a new authority, and its one certificate with the key. The authority's
// own key is not kept, so whoever trusts it trusts nothing else.
func certify(hosts []string) (ca, cert, key []byte, err error) {
	signer, noSigner := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	holder, noHolder := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err := errors.Join(noSigner, noHolder); err != nil {
		return nil, nil, nil, err
	}
	from := time.Now().Add(-time.Hour) // Other machines' clocks may be behind.
	until := from.AddDate(certificateYears, 0, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Weir CA " + rand.Text()[:8]}, NotBefore: from, NotAfter: until,
		SubjectKeyId: []byte(rand.Text()[:20]), IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject: pkix.Name{CommonName: "weir"}, NotBefore: from, NotAfter: until, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			leaf.IPAddresses = append(leaf.IPAddresses, ip)
		} else if hostName.MatchString(host) {
			leaf.DNSNames = append(leaf.DNSNames, host)
		} else {
			return nil, nil, nil, fmt.Errorf("%q is not a host's name or address, such as node1, *.example.com or 10.0.0.1", host)
		}
	}
	ca, noCA := x509.CreateCertificate(rand.Reader, authority, authority, signer.Public(), signer)
	cert, noCert := x509.CreateCertificate(rand.Reader, leaf, authority, holder.Public(), signer)
	key, noKey := x509.MarshalPKCS8PrivateKey(holder)
	return armour("CERTIFICATE", ca), armour("CERTIFICATE", cert), armour("PRIVATE KEY", key), errors.Join(noCA, noCert, noKey)
}

func armour(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}
