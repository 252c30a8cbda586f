package pgcatalog

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// function tells of the session. Its argument is a string, or absent.
type function struct {
	kind column.Kind
	call func(s Server, arg string) (string, error)
}

func fact(kind column.Kind, of func(Server) string) function {
	return function{kind, func(s Server, _ string) (string, error) { return of(s), nil }}
}

func constant(kind column.Kind, value string) function {
	return fact(kind, func(Server) string { return value })
}

var (
	user     = fact(column.Text, func(s Server) string { return s.User })
	database = fact(column.Text, func(s Server) string { return s.Database })
)

// functions are by how they are written, less any argument.
var functions = map[string]function{
	"version()":            constant(column.Text, "PostgreSQL "+Version+" (Weir)"),
	"current_schema()":     constant(column.Text, schema),
	"current_schema":       constant(column.Text, schema),
	"current_database()":   database,
	"current_catalog":      database,
	"current_user":         user,
	"current_role":         user,
	"session_user":         user,
	"user":                 user,
	"pg_backend_pid()":     fact(column.Int32, func(s Server) string { return strconv.Itoa(int(s.ID)) }),
	"pg_is_in_recovery()":  constant(column.Bool, "false"),
	"pg_client_encoding()": constant(column.Text, "UTF8"),
	"current_setting()":    {column.Text, func(s Server, name string) (string, error) { return s.Setting(name) }},
}

var call = regexp.MustCompile(`(?i)^(?:pg_catalog\.)?(\w+)\s*(\(\s*(?:'([^']*)')?\s*\))?(?:\s+as\s+(?:(\w+)|"([^"]+)"))?$`)

// maxCallsBytes spares long queries a closer look.
const maxCallsBytes = 1 << 10

// aboutSession recognizes a SELECT of nothing but those functions.
func aboutSession(sql string) Question {
	if len(sql) > maxCallsBytes || !strings.HasPrefix(strings.ToLower(sql), "select") || strings.Contains(strings.ToLower(sql), "from") {
		return nil
	}
	var (
		fields []column.Field
		called []function
		args   []string
	)
	for _, item := range items(sql) {
		parts := call.FindStringSubmatch(item)
		if parts == nil {
			return nil
		}
		name, written := strings.ToLower(parts[1]), strings.ToLower(parts[1])
		if parts[2] != "" {
			written += "()"
		}
		f, ok := functions[written]
		if !ok {
			return nil
		}
		fields = append(fields, column.Field{Name: cmp.Or(parts[4], parts[5], name), Type: column.Of(f.kind)})
		called, args = append(called, f), append(args, parts[3])
	}
	return func(s Server) (Answer, error) {
		a := Answer{Fields: fields, Len: 1}
		for i, f := range called {
			v := column.NewVector(fields[i].Type)
			value, err := f.call(s, args[i])
			if err = cmp.Or(err, v.AppendParsed([]byte(value))); err != nil {
				return Answer{}, err
			}
			a.Cols = append(a.Cols, v)
		}
		return a, nil
	}
}
