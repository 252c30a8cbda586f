package plan

import (
	"fmt"

	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/sql/syntax"
)

// function calls one that a binary has registered, or else a built-in one. In that order,
// a stored query keeps its meaning when a later Weir gains a function of the same name.
func (b *binder) function(name syntax.Name, args []*expr.Expr) (*expr.Expr, error) {
	f, err := b.library.Function(b.script, name)
	if err != nil {
		return nil, err
	} else if f == nil {
		return expr.Call(name.Text, args...)
	}
	b.functions[name.Text] = f
	return expr.CallRegistered(name.Text, f, args...)
}

// CheckFunctionName says why a binary cannot register a function under a plain name in lower case, if it cannot.
func CheckFunctionName(name string) error {
	// The grammar takes some words for itself.
	var call *syntax.Call
	if statements, err := syntax.Parse(&syntax.Script{Text: "SELECT " + name + "(a, b)"}); err == nil {
		call, _ = statements[0].(*syntax.Query).Items[0].Expr.(*syntax.Call)
	}
	if call == nil || call.Name.Text != name || isAggregate(call) || isWindow(call) || expr.IsBuiltIn(name) {
		return fmt.Errorf("a function cannot be named %s, which SQL has already: choose another name", name)
	}
	return nil
}
