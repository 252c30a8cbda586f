package pgcatalog

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

// row has values by the keys of the select items that ask for them. What it lacks is NULL.
// psql's versions differ in their items, and so one row serves them all.
type row map[string]string

// asked is one of psql's queries, put to a server.
type asked struct {
	Server
	sql     string
	objects []object
}

// shapes has psql's queries by how they begin, with one space for each run of them.
var shapes = []struct {
	start string
	rows  func(asked) ([]row, error)
}{
	{`select n.nspname as "schema", c.relname as "name", case c.relkind`, list},
	{`select c.oid, n.nspname, c.relname from pg_catalog.pg_class c`, list},
	{`select c.relchecks, `, about(class)},
	{`select a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod), (select pg_catalog.pg_get_expr(d.adbin`, about(attributes)},
	{`select a.attname, pg_catalog.format_type(a.atttypid, a.atttypmod), case when a.attnum <=`, about(attributes)},
	{`select pg_catalog.pg_get_partkeydef('`, about(class)},
	{`select c2.relname, i.indisprimary, `, about(indexes)},
	{`select i.indisunique, i.indisprimary, `, about(index)},
	{`select c.oid::pg_catalog.regclass, c.relkind, `, about(partitions)},
	{`select n.nspname as "name", pg_catalog.pg_get_userbyid(n.nspowner)`, schemas},
	{`select d.datname as "name", `, databases},
	// Parents, foreign keys and other constraints, policies, statistics and publications.
	{`select c.oid::pg_catalog.regclass from pg_catalog.pg_class c, pg_catalog.pg_inherits i`, none},
	{`select conrelid = '`, none},
	{`select true as sametable, conname, `, none},
	{`select c.conname, a.attname, c.connoinherit, `, none},
	{`select conname, conrelid::pg_catalog.regclass as ontable`, none},
	{`select pol.polname, pol.polpermissive`, none},
	{`select oid, stxrelid::pg_catalog.regclass`, none},
	{`select pubname `, none},
}

func fromPsql(sql string) Question {
	plain := strings.ToLower(strings.Join(strings.Fields(sql), " "))
	for _, shape := range shapes {
		if !strings.HasPrefix(plain, shape.start) {
			continue
		}
		return func(s Server) (Answer, error) {
			relations, err := s.Relations()
			if err != nil {
				return Answer{}, err
			}
			rows, err := shape.rows(asked{s, sql, objectsOf(relations)})
			return tabulate(items(sql), rows), err
		}
	}
	return nil
}

var (
	alias = regexp.MustCompile(`(?i)\sas\s+(?:"([^"]+)"|(\w+))$`)
	// subject is the first name in an item that is no keyword and no qualifier.
	subject = regexp.MustCompile(`(?i)^(?:[(\s]|select\b|case\b|when\b|\w+\.)*(\w*)`)
)

func tabulate(items []string, rows []row) Answer {
	a := Answer{Len: len(rows)}
	for _, item := range items {
		name := subject.FindStringSubmatch(item)[1]
		if given := alias.FindStringSubmatch(item); given != nil {
			name = cmp.Or(given[1], given[2])
		}
		v := column.NewVector(column.Of(column.Text))
		for _, r := range rows {
			if value, ok := r[strings.ToLower(name)]; ok {
				v.AppendText([]byte(value))
			} else {
				v.AppendNull()
			}
		}
		a.Fields, a.Cols = append(a.Fields, column.Field{Name: name, Type: v.Type}), append(a.Cols, v)
	}
	return a
}

var pattern = regexp.MustCompile(`\.(\w+) OPERATOR\(pg_catalog\.~\)\s+(E?)'((?:[^']|'')*)'`)

// matcher returns a test of names by the query's pattern for a column, if it has one. Like Weir's names, it ignores case.
func (a asked) matcher(of string) (func(string) bool, error) {
	for _, parts := range pattern.FindAllStringSubmatch(a.sql, -1) {
		if parts[1] != of {
			continue
		}
		text := strings.ReplaceAll(parts[3], "''", "'")
		if parts[2] != "" {
			text = strings.ReplaceAll(text, `\\`, `\`)
		}
		compiled, err := regexp.Compile("(?i)" + text)
		if err != nil {
			return nil, sqlstate.Of(err, sqlstate.InvalidParameterValue)
		}
		return compiled.MatchString, nil
	}
	return func(string) bool { return true }, nil
}

func none(asked) ([]row, error) { return nil, nil }

func schemas(a asked) ([]row, error) {
	return a.only("nspname", row{"name": schema, "owner": a.User})
}

func databases(a asked) ([]row, error) {
	return a.only("datname", row{"name": a.Database, "owner": a.User, "encoding": "UTF8", "collate": "C", "ctype": "C"})
}

// only returns a row if its name fits the pattern for a column.
func (a asked) only(column string, r row) ([]row, error) {
	matches, err := a.matcher(column)
	if err != nil || !matches(r["name"]) {
		return nil, err
	}
	return []row{r}, nil
}
