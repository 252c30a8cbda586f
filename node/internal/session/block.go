package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/secure"
	"github.com/weirstream/weir/internal/sqlstate"
	front "github.com/weirstream/weir/router/session"
)

var errFailedBlock = sqlstate.Errorf(sqlstate.InFailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// changes are what PostgreSQL could still undo, and Weir cannot.
type changes struct {
	rows        int64
	definitions int
	// unsure says that a statement was cut off, and may have changed more.
	unsure bool
}

func (c changes) String() string {
	var parts []string
	if c.rows == 1 {
		parts = append(parts, "1 row stays written")
	} else if c.rows > 1 {
		parts = append(parts, fmt.Sprintf("%d rows stay written", c.rows))
	}
	if c.definitions == 1 {
		parts = append(parts, "1 change to the catalog stays made")
	} else if c.definitions > 1 {
		parts = append(parts, fmt.Sprintf("%d changes to the catalog stay made", c.definitions))
	}
	if c.unsure {
		parts = append(parts, "a statement that was cut off may have taken effect, in whole or in part")
	}
	return strings.Join(parts, ", and ")
}

// Fail implements front.Session.
func (s *session) Fail() string {
	if s.block == front.InBlock {
		s.block = front.Failed
	}
	if s.kept == (changes{}) {
		return ""
	}
	return fmt.Sprintf("Weir undoes nothing: %s.", s.kept)
}

// Sync implements front.Session.
func (s *session) Sync() front.Block {
	if s.block == front.Idle {
		s.kept = changes{}
	}
	return s.block
}

// allow refuses a statement that the block, or the token, does not allow.
func (s *session) allow(node syntax.Statement) error {
	switch {
	case s.block == front.Failed:
		return errFailedBlock
	case s.client.ReadOnly && !onlyReads(node):
		command, _ := commandOf(node)
		return sqlstate.Errorf(sqlstate.InsufficientPrivilege, "cannot execute %s: %v", command, secure.ErrReadOnly)
	case s.readOnly && !onlyReads(node):
		command, _ := commandOf(node)
		return sqlstate.Errorf(readOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}

func (s *session) beginBlock(script *syntax.Script, modes syntax.TransactionModes, out front.Output) error {
	if s.block == front.InBlock {
		return s.notify(out, front.Warning, "there is already a transaction in progress")
	} else if err := checkIsolation(script, modes); err != nil {
		return err
	}
	s.block = front.InBlock
	return s.setModes(script, &syntax.SetTransaction{TransactionModes: modes})
}

func checkIsolation(script *syntax.Script, modes syntax.TransactionModes) error {
	if _, ok := weakIsolation(cmp.Or(modes.Isolation.Text, readCommitted)); !ok {
		return script.Errorf(modes.Isolation, "write READ COMMITTED: each statement is durable and visible at once",
			"Weir has no multi-row transactions, so it cannot be %s", modes.Isolation.Text).Coded(sqlstate.FeatureNotSupported)
	}
	return nil
}

func (s *session) setModes(script *syntax.Script, set *syntax.SetTransaction) error {
	value := "off"
	if set.ReadOnly {
		value = "on"
	}
	if err := checkIsolation(script, set.TransactionModes); err != nil || !set.ReadOnly && !set.ReadWrite {
		return err
	} else if set.Session {
		return s.set(defaultReadOnly, value, s.scope(false))
	} else if s.block == front.Idle {
		return nil
	}
	return s.set(blockReadOnly, value, untilBlockEnds)
}

// endBlock is COMMIT or ROLLBACK. One that should have undone a change is an error, since
// drivers show no warnings unless asked to. The block ends all the same.
func (s *session) endBlock(command string, out front.Output) error {
	was, kept := s.block, s.kept
	undo := command == "ROLLBACK" || was == front.Failed
	s.block, s.kept = front.Idle, changes{}
	s.settle(undo)
	switch {
	case undo && kept != changes{}:
		what := "ROLLBACK has undone nothing"
		if command == "COMMIT" {
			what = "a statement in the transaction block failed, and the others are not undone"
		}
		return &sqlstate.Error{
			Code: sqlstate.FeatureNotSupported, Message: fmt.Sprintf("%s: %s", what, kept),
			Detail: "Weir has no multi-row transactions: each statement is durable once it is answered. The block has ended.",
			Hint:   "Undo the writes with further statements, if they must not stay.",
		}
	case was == front.Idle:
		if err := s.notify(out, front.Warning, "there is no transaction in progress, and every earlier statement stays done"); err != nil {
			return err
		}
	case undo:
		command = "ROLLBACK"
	}
	return out.Done(command, front.NoCount)
}
