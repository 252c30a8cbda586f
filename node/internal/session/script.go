package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/internal/sqlstate"
	front "github.com/weirstream/weir/router/session"
)

// defaultName is what errors call a script that has no name.
const defaultName = "sql"

var errWriteWithID = &sqlstate.Error{
	Code: sqlstate.FeatureNotSupported, Message: "a script that writes stored rows cannot have an id, since Weir would not know a retry of it",
	Hint: "Leave the id out, and retry only what does no harm twice, such as INSERT … ON CONFLICT DO NOTHING.",
}

// Run implements front.Session.
func (s *session) Run(ctx context.Context, given front.Script, out front.Output) error {
	key := planKey{name: cmp.Or(given.Name, defaultName), sql: given.Text}
	if given.Relay == nil { // Only a client of PostgreSQL's is in a hurry, or asks about its catalog.
		if p := s.cached(key); p != nil {
			return s.runPlain(ctx, p, out)
		} else if asked := s.aboutCatalog(given.Text); asked != nil {
			return asked.Run(ctx, nil, out)
		}
	}
	script, statements, err := parse(key)
	if err != nil {
		return err
	}
	if s.findPipelines(ctx, statements); given.ID != "" && slices.ContainsFunc(statements, writesRows) {
		return errWriteWithID
	}
	if len(statements) == 0 {
		return nil
	} else if s.allForLeader(ctx, statements) {
		return s.askLeader(ctx, errand{Script: given, script: script, statements: statements, part: syntax.Span{To: len(script.Text)}}, out)
	}
	for i := 0; i < len(statements); {
		// Changes that follow one another are made at once.
		next := i + 1
		for next < len(statements) && changeOf(statements[i]) != "" && changeOf(statements[next]) != "" {
			next++
		}
		e := errand{Script: given, script: script, statements: statements[i:next], part: syntax.Span{From: statements[i].At().From, To: statements[next-1].At().To}}
		if given.ID != "" {
			e.ID = fmt.Sprint(given.ID, "/", i)
		}
		if err := s.runErrand(ctx, e, len(statements) == 1, out); err != nil {
			return err
		}
		i = next
	}
	if _, set := statements[len(statements)-1].(*syntax.Set); set && given.Relay != nil && s.client.Resumed == nil {
		return out.Notice(front.Warning, "SET lasts only to the end of its script: send it together with the statements that it is for")
	}
	return nil
}

func parse(key planKey) (*syntax.Script, []syntax.Statement, error) {
	script, err := syntax.NewScript(key.name, []byte(key.sql))
	if err != nil {
		return nil, nil, sqlstate.Of(err, sqlstate.CharacterNotInRepertoire)
	}
	statements, err := syntax.Parse(script)
	return script, statements, err
}

// runErrand runs one statement of a script, or several of the leader's.
func (s *session) runErrand(ctx context.Context, e errand, alone bool, out front.Output) error {
	node := e.statements[0]
	switch s.placeOf(ctx, node, nil) {
	case inSession:
		return s.command(e.script, node, out)
	case onLeader:
		return s.askLeader(ctx, e, out)
	}
	if err := s.allow(node); err != nil {
		return err
	}
	p, err := s.plan(ctx, source{script: e.script, node: node, alone: alone})
	if err != nil {
		return err
	}
	if _, explain := node.(*syntax.Explain); explain && e.Relay != nil {
		out = &asText{Output: out, relay: e.Relay}
	}
	return s.runPlain(ctx, p, out)
}

// runPlain runs a statement that was given no arguments.
func (s *session) runPlain(ctx context.Context, p *plan, out front.Output) error {
	if len(p.Params) > 0 {
		return p.script.Errorf(p.node, "write the values in, or send it as a prepared statement", "this statement has parameters, and no values for them").Coded(sqlstate.UndefinedParameter)
	}
	return (&rowsStatement{session: s, plan: p}).Run(ctx, nil, out)
}
