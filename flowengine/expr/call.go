package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/suggest"
)

// function is an operator, a special form or a function.
type function struct {
	name    string
	aliases []string
	usage   string
	summary string
	// forms are tried in order.
	forms []form
}

// form is one list of parameters that a function takes.
type form struct {
	params []param
	// optional counts the parameters at the end that a call may leave out.
	optional int
	// variadic lets a call repeat the last parameter.
	variadic bool
	bind     rule
}

// rule returns the body of a call, given arguments that suit its parameters.
type rule func(b *binder, args []*Expr) *Expr

// takes returns the form with exactly these parameters.
func takes(bind rule, params ...param) form { return form{params: params, bind: bind} }

// orOneFewer lets a call leave out the last parameter.
func (f form) orOneFewer() form {
	f.optional = 1
	return f
}

// orMore lets a call repeat the last parameter.
func (f form) orMore() form {
	f.variadic = true
	return f
}

// gives returns the rule that runs k on the arguments, for a result of one type.
func (k kernel) gives(result column.Type) rule {
	return func(_ *binder, args []*Expr) *Expr { return k.apply(result, args...) }
}

// swapped returns the rule for the same two arguments in the other order.
func (r rule) swapped() rule {
	return func(b *binder, args []*Expr) *Expr { return r(b, []*Expr{args[1], args[0]}) }
}

type group struct {
	title     string
	functions []function
}

func groups() []group {
	return []group{
		{"Arithmetic", arithmeticOperators()},
		{"Comparison", comparisonOperators()},
		{"Logic", logicOperators()},
		{"Conditions", conditionalFunctions()},
		{"Text", slices.Concat(likeOperators(), textFunctions(), textPartFunctions(), textEditFunctions())},
		{"Regular expressions", regexpFunctions()},
		{"Bytes", bytesFunctions()},
		{"Mathematics", slices.Concat(roundingFunctions(), mathFunctions())},
		{"Time", slices.Concat(timeFunctions(), timeFieldFunctions(), timeFormatFunctions(), timeParseFunctions(), zoneFunctions())},
		{"Structs", structFunctions()},
		{"Arrays", slices.Concat(arrayFunctions(), arraySearchFunctions(), arrayEditFunctions(), arrayTextFunctions())},
		{"JSON functions", jsonFunctions()},
	}
}

// functions holds each function under its name and its aliases. Rules call other
// functions, so to fill it in its declaration would be an initialisation cycle.
var functions = map[string]function{}

func init() {
	for _, group := range groups() {
		for _, f := range group.functions {
			functions[f.name] = f
			for _, alias := range f.aliases {
				functions[alias] = f
			}
		}
	}
}

// Doc describes an operator or a function.
type Doc struct{ Name, Group, Usage, Summary string }

// Reference describes every operator and function, in the order of the manual.
func Reference() []Doc {
	var docs []Doc
	for _, group := range groups() {
		for _, f := range group.functions {
			doc := Doc{Name: f.name, Group: group.title, Usage: f.usage, Summary: f.summary}
			if len(f.aliases) > 0 {
				doc.Summary += " Also `" + strings.Join(f.aliases, "`, `") + "`."
			}
			docs = append(docs, doc)
		}
	}
	return docs
}

// Call returns a call of an operator, a special form or a function, whose name may
// be in any case. It casts the arguments as needed, and computes constants.
func Call(name string, args ...*Expr) (*Expr, error) {
	f, ok := functions[strings.ToLower(name)]
	if !ok {
		return nil, &Error{
			Message: fmt.Sprintf("no function %q", name),
			Hint:    suggest.Hint(name, slices.Sorted(maps.Keys(functions)), "docs/sql.md lists the functions, and says how a binary adds its own"),
			Unknown: true,
		}
	}
	return f.call(strings.ToLower(name), args)
}

// call tries the forms of f, which was called by one of its names.
func (f function) call(name string, args []*Expr) (*Expr, error) {
	var first error
	for _, form := range f.forms {
		if !form.allows(len(args)) || len(form.misfits(args)) > 0 {
			continue
		}
		// A string literal fits any parameter until it is read, so an error here
		// leaves the other forms open.
		e, err := form.call(f.name, args)
		if err == nil {
			return e, nil
		}
		if first == nil {
			first = err
		}
	}
	if first == nil {
		first = f.mismatch(name, args)
	}
	return nil, first
}

func (f form) call(name string, args []*Expr) (*Expr, error) {
	var b binder
	args, params := slices.Clone(args), parameters(args)
	for i, arg := range args {
		if arg.settle != nil {
			f.param(i).settleBeside(arg, args)
		}
		params[i] = f.param(i).convert(&b, params[i])
		if arg.value != nil && arg.isPliable() {
			args[i] = params[i]
		}
	}
	if b.err != nil {
		return nil, b.err
	}
	body := f.bind(&b, params)
	if b.err != nil {
		return nil, b.err
	}
	return newCall(name, args, body), nil
}

// binder builds the body of a call, and keeps the first error. After one, its
// methods return stand-ins, so that a rule need not check at every step.
type binder struct{ err error }

func (b *binder) keep(e *Expr, err error) *Expr {
	if err == nil {
		return e
	}
	if b.err == nil {
		b.err = err
	}
	return Null()
}

func (b *binder) fail(message, hint string) *Expr {
	return b.keep(nil, &Error{Message: message, Hint: hint})
}

func (b *binder) call(name string, args ...*Expr) *Expr {
	if b.err != nil {
		return Null()
	}
	return b.keep(Call(name, args...))
}

func (b *binder) cast(e *Expr, to column.Type) *Expr { return b.keep(Cast(e, to, false)) }

func (b *binder) castAll(args []*Expr, to column.Type) []*Expr {
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		cast[i] = b.cast(arg, to)
	}
	return cast
}
