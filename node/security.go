package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/rpc"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/partition/registry"
	"github.com/weirstream/weir/router"
)

// Security is what guards a server, and what it shows to others. Its fields are flags.
type Security struct {
	Tokens secure.Tokens
	// Insecure lets a server with no token listen beyond loopback.
	Insecure     bool
	TLS, EtcdTLS secure.Files
	// HTTPHosts are as in router.Security.
	HTTPHosts              []string
	EtcdUser, EtcdPassword string
	EtcdWait               time.Duration
}

// credentials are those of a server, read and checked.
type credentials struct {
	ports router.Security
	etcd  registry.Login
}

// pool returns one for calls to nodes.
func (c credentials) pool() *rpc.Pool {
	return &rpc.Pool{Token: c.ports.Tokens.Own(), TLS: c.ports.TLS}
}

// credentials refuses settings that would leave a server open by mistake, before it has opened anything.
func (c Config) credentials() (read credentials, err error) {
	if err := c.Tokens.Check(); err != nil {
		return read, err
	}
	read.ports = router.Security{Tokens: c.Tokens, Hosts: c.HTTPHosts}
	if c.TLS.Cert != "" || c.TLS.Key != "" {
		if read.ports.TLS, err = c.TLS.Follow(c.Log); err != nil {
			return read, err
		}
	} else if c.TLS.CA != "" || c.TLS.ServerName != "" {
		return read, errors.New("a server with --tls-ca or --tls-server-name needs --tls-cert and --tls-key too: a cluster has TLS on all servers, or on none")
	}
	if read.etcd, err = c.etcdLogin(); err != nil {
		return read, err
	}
	switch exposed := c.exposed(); {
	case exposed == "":
	case c.Tokens.Open() && !c.Insecure:
		return read, fmt.Errorf("%s can be reached from other machines, and there is no token, so anybody there could read and change everything\n"+
			"  Make one with weir secrets DIR, and give every server --token-file DIR/token. Or, on a network that you trust, give --insecure", exposed)
	case c.Tokens.Open():
		c.Log.Warn("there is no token, so whoever reaches this server may do anything", "flag", exposed)
	case read.ports.TLS == nil:
		c.Log.Warn("there is no --tls-cert, so the token and all rows cross the network unencrypted", "flag", exposed)
	}
	return read, nil
}

// exposed returns a flag whose address is not on loopback, if there is one.
func (c Config) exposed() string {
	listeners := [][2]string{{"--listen", c.Listen}, {"--http", c.HTTP}, {"--pg", c.PG}}
	if c.Name != "" && len(c.Etcd) > 0 {
		listeners = append(listeners, [2]string{"--gossip", c.Gossip})
	}
	for _, l := range listeners {
		// One that does not resolve cannot be listened on, as the server is about to say.
		if at, err := net.ResolveTCPAddr("tcp", l[1]); err == nil && !at.IP.IsLoopback() {
			return l[0] + " " + l[1]
		}
	}
	return ""
}

func (c Config) etcdLogin() (registry.Login, error) {
	login := registry.Login{User: c.EtcdUser, Password: c.EtcdPassword, Wait: c.EtcdWait}
	if (login.User == "") != (login.Password == "") {
		return login, errors.New("give both --etcd-user and --etcd-password-file, or neither")
	}
	files := c.EtcdTLS
	if files.CA+files.Cert+files.Key == "" && !slices.ContainsFunc(c.Etcd, func(url string) bool { return strings.HasPrefix(url, "https://") }) {
		return login, nil
	}
	settings, err := files.Follow(c.Log)
	if err == nil {
		login.TLS, login.Transport = (func() *tls.Config)(settings), rpc.Transport(settings)
	}
	return login, err
}
