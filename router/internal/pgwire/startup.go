package pgwire

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/sqlstate"
	"github.com/weirstream/weir/router/session"
)

// These stand where a first packet has its version.
const (
	cancelCode = 80877102
	sslCode    = 80877103
	gssCode    = 80877104
)

const maxStartupBytes = 10_000

var wire = binary.BigEndian

// start reads up to the startup message, and opens the session. It reads the packets itself,
// since pgproto3 refuses the versions that a server should negotiate down.
func (c *conn) start() error {
	limit := time.AfterFunc(startupLimit, c.link.stop)
	defer limit.Stop()
	for {
		packet, err := readPacket(c.wire)
		if err != nil {
			return err
		}
		switch version := wire.Uint32(packet); {
		case version == sslCode:
			err = c.encrypt()
		case version == gssCode:
			err = c.reply('N')
		case version == cancelCode:
			var request pgproto3.CancelRequest
			if request.Decode(packet) == nil {
				c.server.cancel(&request)
			}
			return errGone
		case version>>16 != 3:
			return sqlstate.Errorf(sqlstate.FeatureNotSupported, "Weir speaks protocols 3.0 to 3.2, and not %d.%d", version>>16, version&0xffff)
		default:
			return c.greet(packet)
		}
		if err != nil {
			return err
		}
	}
}

func readPacket(from io.Reader) ([]byte, error) {
	var length [4]byte
	if _, err := io.ReadFull(from, length[:]); err != nil {
		return nil, err
	}
	size := wire.Uint32(length[:])
	if size < 8 || size > maxStartupBytes {
		return nil, sqlstate.Errorf(protocolViolation, "this port speaks PostgreSQL's protocol, in which a client asks for TLS first")
	}
	packet := make([]byte, size-4)
	_, err := io.ReadFull(from, packet)
	return packet, err
}

func (c *conn) greet(packet []byte) (err error) {
	asked := wire.Uint32(packet)
	wire.PutUint32(packet, pgproto3.ProtocolVersion30)
	var startup pgproto3.StartupMessage
	if err := startup.Decode(packet); err != nil {
		return sqlstate.Errorf(protocolViolation, "%v", err)
	}
	given := startup.Parameters
	agreed := pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: min(asked, pgproto3.ProtocolVersion32)}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if strings.HasPrefix(name, "_pq_.") {
			agreed.UnrecognizedOptions = append(agreed.UnrecognizedOptions, name)
			delete(given, name)
		}
	}
	if agreed.NewestMinorProtocol != asked || len(agreed.UnrecognizedOptions) > 0 {
		c.send(&agreed)
	}

	c.in = pgproto3.NewBackend(c.wire, nil)
	c.in.SetMaxBodyLen(maxMessage)
	role, err := c.login()
	if err != nil {
		return err
	}

	secret := make([]byte, 32)
	if _, _ = rand.Read(secret); asked < pgproto3.ProtocolVersion32 { // It never fails.
		secret = secret[:4]
	}
	if !c.server.seat(c, secret) {
		return &sqlstate.Error{
			Code: tooManyConnections, Message: "too many clients already",
			Hint: "Share connections in a pool, or spread them over more nodes and routers.",
		}
	}
	client := session.Client{
		User: given["user"], Database: cmp.Or(given["database"], given["user"]), ID: c.id, ReadOnly: role != secure.Writer,
		Report: func(name, value string) { c.send(&pgproto3.ParameterStatus{Name: name, Value: value}) },
	}
	if client.Settings, err = parseOptions(given["options"]); err != nil {
		return err
	}
	for name, value := range given {
		if name != "user" && name != "database" && name != "options" {
			client.Settings[strings.ToLower(name)] = value
		}
	}
	c.send(&pgproto3.AuthenticationOk{})
	if c.session, err = c.server.Open(client); err != nil {
		return err
	}
	c.send(&pgproto3.BackendKeyData{ProcessID: c.id, SecretKey: secret})
	return c.ready()
}

// parseOptions reads PGOPTIONS, such as `-c max_staleness=5\ seconds --statement-timeout=1s`.
func parseOptions(options string) (map[string]string, error) {
	settings := map[string]string{}
	// No zero byte can be in a startup message, so one can stand for an escaped space.
	for word := range strings.FieldsSeq(strings.NewReplacer(`\\`, `\`, `\ `, "\x00").Replace(options)) {
		if word == "-c" {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(word, "--"), "-c"), "=")
		if !ok {
			return nil, sqlstate.Errorf(sqlstate.SyntaxError, "cannot read the option %q: write -c name=value", word)
		}
		settings[strings.ToLower(strings.ReplaceAll(name, "-", "_"))] = strings.ReplaceAll(value, "\x00", " ")
	}
	return settings, nil
}
