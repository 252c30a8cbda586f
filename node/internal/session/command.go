package session

import (
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	front "github.com/weirstream/weir/router/session"
)

// command runs a statement about the session.
func (s *session) command(script *syntax.Script, node syntax.Statement, out front.Output) (err error) {
	switch node.(type) {
	case *syntax.Commit:
		return s.endBlock("COMMIT", out)
	case *syntax.Rollback:
		return s.endBlock("ROLLBACK", out)
	}
	if s.block == front.Failed {
		return errFailedBlock
	}
	var command string
	switch n := node.(type) {
	case *syntax.Begin:
		command, err = "BEGIN", s.beginBlock(script, n.TransactionModes, out)
	case *syntax.SetTransaction:
		command, err = "SET", s.setModes(script, n)
	case *syntax.Set:
		if command = "SET"; s.block == front.Idle && (n.Local || n.Name.Text == blockReadOnly) {
			err = s.notify(out, front.Warning, "this SET has no effect outside a transaction block")
		} else {
			err = s.set(n.Name.Text, n.Value.Text, s.scope(n.Local || n.Name.Text == blockReadOnly))
		}
	case *syntax.Reset:
		command, err = "RESET", s.reset(n.Name.Text, s.scope(false))
	case *syntax.ShowSetting:
		command, err = "SHOW", s.show(n.Name.Text, out)
	case *syntax.Deallocate:
		if command, err = "DEALLOCATE", out.Deallocate(nameOf(script, n.Name)); n.Name.Text == "" {
			command += " ALL"
		}
	case *syntax.DiscardAll:
		if s.block != front.Idle {
			return sqlstate.Errorf(activeTransaction, "DISCARD ALL cannot run inside a transaction block")
		} else if command, err = "DISCARD ALL", out.Deallocate(""); err == nil {
			err = s.reset("", forGood)
		}
	}
	if err != nil {
		return err
	}
	return out.Done(command, front.NoCount)
}

// nameOf folds a name as PostgreSQL does, since those of prepared statements come from its protocol.
func nameOf(script *syntax.Script, name syntax.Name) string {
	if script.Source(name) == name.Text {
		return strings.ToLower(name.Text)
	}
	return name.Text
}

func (s *session) scope(local bool) scope {
	switch {
	case local:
		return untilBlockEnds
	case s.block == front.Idle:
		return forGood
	default:
		return unlessRolledBack
	}
}

// notify gives a notice, unless the client has asked for none so mild.
func (s *session) notify(out front.Output, severity front.Severity, message string) error {
	if least := s.get("client_min_messages"); least == "error" || least == "warning" && severity == front.Notice {
		return nil
	}
	return out.Notice(severity, message)
}
