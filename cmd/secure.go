package cmd

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/node"
	"github.com/weirstream/weir/router/client"
)

// secretFlag is --NAME and --NAME-file, which are two ways to give one secret.
type secretFlag struct{ text, file *pflag.Flag }

func newSecretFlag(flags *pflag.FlagSet, name, what string) secretFlag {
	flags.String(name, "", what+", as `text`; other users of the machine can see a flag, so prefer "+twin(name))
	flags.String(name+"-file", "", "the `file` that has "+what)
	return secretFlag{flags.Lookup(name), flags.Lookup(name + "-file")}
}

// read returns the secret and the flag that gave it, which is "" if none did. One that was typed overrides the environment.
func (s secretFlag) read() (secret, from string, err error) {
	text, file := s.text.Value.String(), s.file.Value.String()
	switch {
	case text != "" && file != "" && s.text.Changed == s.file.Changed:
		return "", "", fmt.Errorf("give either --%s or --%s, not both", s.text.Name, s.file.Name)
	case file != "" && (text == "" || s.file.Changed):
		data, err := secure.ReadFile(file)
		if err != nil {
			return "", "", fmt.Errorf("cannot read --%s: %w", s.file.Name, err)
		}
		return strings.TrimRight(string(data), "\r\n"), "--" + s.file.Name + " " + file, nil
	case text != "" || s.text.Changed:
		return text, "--" + s.text.Name, nil
	default:
		return "", "", nil
	}
}

func (s secretFlag) tokens() ([]string, error) {
	text, from, err := s.read()
	if from == "" {
		return nil, err
	}
	tokens, err := secure.ParseTokens(text)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", from, err)
	}
	return tokens, nil
}

// trustFlags say how to tell that a server is the cluster's.
func trustFlags(flags *pflag.FlagSet, files *secure.Files) {
	files.Flag = "--tls"
	flags.StringVar(&files.CA, "tls-ca", "", "the PEM `file` of the authorities that servers' certificates are from (default the system's)")
	flags.StringVar(&files.ServerName, "tls-server-name", "", "the `name` that servers' certificates are for (default the host that is dialled)")
}

// serverSecurity adds a server's flags, and returns what reads them.
func serverSecurity(flags *pflag.FlagSet) func() (node.Security, error) {
	s := node.Security{EtcdTLS: secure.Files{Flag: "--etcd"}}
	full := newSecretFlag(flags, "token", "the token that clients and other servers must show")
	read := newSecretFlag(flags, "read-token", "a second token, which may only read")
	flags.BoolVar(&s.Insecure, "insecure", false, "listen beyond loopback with no token")
	flags.StringSliceVar(&s.HTTPHosts, "http-host", nil, "the `names`, besides localhost, at which a server with no token answers HTTP")
	flags.StringVar(&s.TLS.Cert, "tls-cert", "", "the PEM `file` of the server's certificate, which turns TLS on for all ports")
	flags.StringVar(&s.TLS.Key, "tls-key", "", "the PEM `file` of its key")
	trustFlags(flags, &s.TLS)
	flags.StringVar(&s.EtcdTLS.CA, "etcd-ca", "", "the PEM `file` of the authorities that etcd's certificates are from")
	flags.StringVar(&s.EtcdTLS.Cert, "etcd-cert", "", "the PEM `file` of a certificate to show to etcd")
	flags.StringVar(&s.EtcdTLS.Key, "etcd-key", "", "the PEM `file` of its key")
	flags.StringVar(&s.EtcdUser, "etcd-user", "", "the `name` of a user of etcd")
	flags.DurationVar(&s.EtcdWait, "etcd-wait", 0, "how `long` to wait at the start for an etcd that does not answer, such as 2m")
	password := newSecretFlag(flags, "etcd-password", "that user's password")
	return func() (node.Security, error) {
		var problems [3]error
		s.Tokens.Full, problems[0] = full.tokens()
		s.Tokens.Read, problems[1] = read.tokens()
		s.EtcdPassword, _, problems[2] = password.read()
		return s, errors.Join(problems[:]...)
	}
}

// clientTLS adds a client's flags for that, and returns what reads them. Its settings are nil for none.
func clientTLS(flags *pflag.FlagSet) func() (*tls.Config, error) {
	var files secure.Files
	on := flags.Bool("tls", false, "connect with TLS, as the other --tls flags do too")
	trustFlags(flags, &files)
	return func() (*tls.Config, error) {
		// A typed --tls=false overrides the environment.
		if !*on && (flags.Changed("tls") || files.CA == "" && files.ServerName == "") {
			return nil, nil
		}
		return files.Read()
	}
}

// clientSecurity adds a client's flags, and returns what reads them.
func clientSecurity(flags *pflag.FlagSet) func() (client.Options, error) {
	token, settings := newSecretFlag(flags, "token", "the cluster's token"), clientTLS(flags)
	return func() (options client.Options, err error) {
		tokens, err := token.tokens()
		if err == nil {
			options.Token = secure.Tokens{Full: tokens}.Own()
			options.TLS, err = settings()
		}
		return options, err
	}
}
