// Package pgcatalog answers the queries about PostgreSQL's own catalog that psql and drivers
// send. It knows them by their shapes and runs no SQL, so it refuses all others.
package pgcatalog

import (
	"regexp"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/sqlstate"
)

// The PostgreSQL that Weir says it is, by which psql chooses its queries.
const (
	Version       = "15.0"
	VersionNumber = "150000"
)

// schema has every table.
const schema = "public"

// Server is what there is to ask about.
type Server struct {
	User, Database string
	ID             uint32
	Setting        func(name string) (string, error)
	Relations      func() ([]Relation, error)
}

// Relation is a table of any kind.
type Relation struct {
	Name, Kind string
	Columns    []Column
	Indexes    []Index
	// PartitionKey is such as HASH (id), and Partitions has a line for each of a stored table's.
	PartitionKey string
	Partitions   []string
}

// Column is one of a table or an index.
type Column struct {
	column.Field
	Default string
}

// Index is a secondary one, or the primary key.
type Index struct {
	Name                   string
	Columns                []Column
	Primary, Global, Ready bool
}

// Answer is a whole result.
type Answer struct {
	Fields []column.Field
	column.Batch
}

// Question is a query that this package answers or refuses.
type Question func(Server) (Answer, error)

var (
	stringOrComment = regexp.MustCompile(`(?s)'[^']*'|--[^\n]*|/\*.*?\*/`)
	systemTable     = regexp.MustCompile(`(?i)\b(pg_catalog|information_schema)\.|\b(from|join)\s+pg_(class|namespace|type|attribute|index|indexes|tables|database|settings|roles|proc|constraint|stat_activity)\b`)

	errUnknown = &sqlstate.Error{
		Code: sqlstate.FeatureNotSupported, Message: "Weir has no pg_catalog or information_schema to answer this query from",
		Hint: `Use SHOW TABLES, DESCRIBE and SHOW INDEXES, or psql's \d, \dt, \di, \dn and \l.`,
	}
)

// Recognize returns the question that a text is, or nil if it is for Weir's own SQL.
func Recognize(sql string) Question {
	sql = strings.TrimSpace(sql)
	if first := strings.ToLower(sql[:min(len(sql), 4)]); first != "sele" && first != "with" {
		return nil
	}
	sql = strings.TrimRight(sql, "; \t\r\n")
	if q := aboutSession(sql); q != nil {
		return q
	}
	// The first test spares most queries the second.
	lower := strings.ToLower(sql)
	if !strings.Contains(lower, "pg_") && !strings.Contains(lower, "information_schema") || !systemTable.MatchString(stringOrComment.ReplaceAllString(sql, " ")) {
		return nil
	}
	if q := fromPsql(sql); q != nil {
		return q
	}
	return func(Server) (Answer, error) { return Answer{}, errUnknown }
}

// items returns those of a query's first select list.
func items(sql string) (found []string) {
	depth, start := 0, len("SELECT")
	var quote byte
	for i := start; i < len(sql); i++ {
		switch c := sql[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && c == ',':
			found, start = append(found, strings.TrimSpace(sql[start:i])), i+1
		case depth == 0 && c <= ' ' && strings.HasPrefix(sql[i+1:], "FROM "):
			return append(found, strings.TrimSpace(sql[start:i]))
		}
	}
	return append(found, strings.TrimSpace(sql[start:]))
}
