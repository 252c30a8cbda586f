package pgwire

import (
	"crypto/tls"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/sqlstate"
)

var errNeedsTLS = &sqlstate.Error{
	Code: invalidAuthorization, Message: "this server takes only connections with TLS",
	Hint: "Connect with sslmode=verify-full, and the cluster's authority as sslrootcert.",
}

// encrypt answers a request for TLS. That goes over the link, so whatever was sent ahead of
// the handshake fails it, and cannot pass for a part of what is encrypted.
func (c *conn) encrypt() error {
	if c.server.TLS == nil || c.encrypted() {
		return c.reply('N')
	} else if err := c.reply('S'); err != nil {
		return err
	}
	encrypted := tls.Server(&c.link, c.server.TLS)
	if encrypted.Handshake() != nil {
		return errGone // It has sent an alert.
	}
	c.wire = encrypted
	return nil
}

func (c *conn) encrypted() bool {
	_, is := c.wire.(*tls.Conn)
	return is
}

func (c *conn) reply(letter byte) error {
	c.out = append(c.out, letter)
	return c.Flush()
}

// login takes the token as the password of any user.
func (c *conn) login() (secure.Role, error) {
	if c.server.TLS != nil && !c.encrypted() {
		return secure.Stranger, errNeedsTLS
	} else if c.server.Role == nil {
		return secure.Writer, nil
	}
	c.send(&pgproto3.AuthenticationCleartextPassword{})
	if err := c.Flush(); err != nil {
		return secure.Stranger, err
	}
	c.in.SetMaxBodyLen(maxStartupBytes)
	defer c.in.SetMaxBodyLen(maxMessage)
	_ = c.in.SetAuthType(pgproto3.AuthTypeCleartextPassword) // It knows that type.
	message, err := c.in.Receive()
	shown, ok := message.(*pgproto3.PasswordMessage)
	if err != nil || !ok {
		return secure.Stranger, sqlstate.Errorf(protocolViolation, "a password was expected")
	}
	role, err := c.server.Role(shown.Password)
	if err != nil {
		return role, &sqlstate.Error{Code: invalidPassword, Message: "password authentication failed: " + err.Error(), Hint: "Give the cluster's token as the password."}
	}
	return role, nil
}
