package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/extension"
)

// IsBuiltIn reports whether an operator or a function has a name, which is in lower case.
func IsBuiltIn(name string) bool { return functions[name].name != "" }

var registeredParams = map[column.Type]param{
	boolType: aBoolean, bigintType: anInteger, doubleType: aDouble, textType: aText, timestampType: aTimestamp,
}

// CallRegistered is Call for a function that a user's binary adds. It computes nothing
// yet, so it needs only the signature.
func CallRegistered(name string, f *extension.Function, args ...*Expr) (*Expr, error) {
	result, err := column.ParseType(f.Result)
	k := kernel{traits: canFail | swells | foreign, readsNulls: true, run: func(n *node) { runRegistered(n, f) }}
	only := takes(k.gives(result))
	for _, arg := range f.Args {
		t, _ := column.ParseType(arg) // An unknown one has no param.
		p, ok := registeredParams[t]
		if only.params = append(only.params, p); !ok {
			err = fmt.Errorf("unknown type %q", arg)
		}
	}
	if err != nil {
		return nil, &Error{Message: fmt.Sprintf("cannot call %s: %v", name, err), Hint: "do all nodes run the same version of Weir?"}
	}
	return function{name: name, forms: []form{only}}.call(name, args)
}

var errNoCode = errors.New("this binary does not have the function")

func runRegistered(n *node, f *extension.Function) {
	if f.Over == nil {
		for row := range n.rows {
			n.fail(row, errNoCode)
			n.out.AppendNull()
		}
		return
	}
	args := make([]*column.Vector, len(n.args))
	for i, arg := range n.args {
		args[i] = arg.out
	}
	call := f.Over(args, n.out)
	for row := 0; row < n.rows; row++ {
		var failure string
		if row, failure = callFrom(n, call, row); row < n.rows {
			n.fail(row, errors.New(strings.ToValidUTF8(failure, "\ufffd")))
			n.out.AppendNull()
		}
	}
}

// callFrom computes rows until one fails, and returns that one, or else the number of rows.
// It spells the error here, since that runs the user's code too.
func callFrom(n *node, call extension.Call, first int) (row int, failure string) {
	defer func() {
		if cause := recover(); cause != nil {
			failure = fmt.Sprint("panic: ", cause)
		}
	}()
	for row = first; row < n.rows; row++ {
		if n.isNull(row) {
			n.out.AppendNull()
		} else if err := call(row); err != nil {
			return row, err.Error()
		}
	}
	return row, ""
}
