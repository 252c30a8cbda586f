package node

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"
)

// A count in the pattern would copy the classes for each character, at the start of every command.
var nameLetters = regexp.MustCompile(`^[\pL\pN_.-]+$`)

func isName(name string) bool {
	return nameLetters.MatchString(name) && utf8.RuneCountInString(name) <= 128
}

func checkConfig(c Config) error {
	switch {
	case !isName(c.Name):
		return fmt.Errorf("%q cannot be a node's --name: use up to 128 letters, digits, dots, dashes and underscores", c.Name)
	case !(c.Weight >= 0.01 && c.Weight <= 1000):
		return fmt.Errorf("%v cannot be a node's --weight: give from 0.01 to 1000", c.Weight)
	case c.Zone != "" && !isName(c.Zone):
		return fmt.Errorf("%q cannot be a --zone: use up to 128 letters, digits, dots, dashes and underscores", c.Zone)
	case c.DataDir == "":
		return errors.New("a node needs a --data-dir")
	case len(c.Etcd) > 0 && c.Store == "":
		return errors.New("with --etcd, a node needs the --store that the whole cluster uses: a shared directory, or s3://bucket/prefix")
	default:
		return nil
	}
}

// advertised returns the address at which others reach a listener. The flag may give a
// host, or a host and a port.
func advertised(flag, listening string) (string, error) {
	host, port, err := net.SplitHostPort(listening)
	if err != nil {
		return "", err
	}
	if net.ParseIP(host).IsUnspecified() && flag == "" {
		host, err = os.Hostname()
	}
	if given, givenPort, noPort := net.SplitHostPort(flag); noPort != nil {
		host = cmp.Or(strings.Trim(flag, "[]"), host)
	} else if host = given; givenPort != "0" {
		port = givenPort
	}
	if err == nil && (host == "" || strings.ContainsAny(flag, "/ ")) {
		err = fmt.Errorf("--advertise %q is not a host, or a host and a port, such as node1:7070", flag)
	}
	return net.JoinHostPort(host, port), err
}
