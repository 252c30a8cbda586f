package pgcatalog

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
)

// object is a table, or one of its indexes.
type object struct {
	name  string
	table *Relation
	index *Index
}

func objectsOf(relations []Relation) (all []object) {
	for i := range relations {
		t := &relations[i]
		all = append(all, object{name: t.Name, table: t})
		for j := range t.Indexes {
			all = append(all, object{t.Indexes[j].Name, t, &t.Indexes[j]})
		}
	}
	slices.SortStableFunc(all, func(a, b object) int { return cmp.Compare(a.name, b.name) })
	return all
}

// oid is the same from one query to the next, and on every server.
func (o object) oid() string {
	return strconv.Itoa(int(crc32.ChecksumIEEE([]byte(o.relkind()+o.name))>>1 | 1<<14))
}

func (o object) relkind() string {
	switch {
	case o.index != nil:
		return "i"
	case o.table.Kind == "view":
		return "v"
	case len(o.table.Partitions) > 0:
		return "p"
	default:
		return "r"
	}
}

var (
	kindsWanted = regexp.MustCompile(`c\.relkind IN \(([^)]*)\)`)
	oidWanted   = regexp.MustCompile(`'(\d+)'`)
)

func list(a asked) (rows []row, _ error) {
	inSchema, err := a.only("nspname", row{"name": schema})
	matches, badPattern := a.matcher("relname")
	if err = cmp.Or(err, badPattern); err != nil || inSchema == nil {
		return nil, err
	}
	kinds := kindsWanted.FindStringSubmatch(a.sql)
	for _, o := range a.objects {
		if !matches(o.name) || kinds != nil && !strings.Contains(kinds[1], "'"+o.relkind()+"'") {
			continue
		}
		r := row{"oid": o.oid(), "nspname": schema, "relname": o.name, "schema": schema, "name": o.name, "type": o.table.Kind, "owner": a.User, "persistence": "permanent"}
		if o.index != nil {
			r["type"], r["table"] = strings.ToLower(strings.TrimSpace(o.index.scope()+" index")), o.table.Name
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// about is for a query about one object, which it names by its oid.
func about(rows func(object) []row) func(asked) ([]row, error) {
	return func(a asked) ([]row, error) {
		wanted := oidWanted.FindStringSubmatch(a.sql)
		if i := slices.IndexFunc(a.objects, func(o object) bool { return wanted != nil && o.oid() == wanted[1] }); i >= 0 {
			return rows(a.objects[i]), nil
		}
		return nil, nil
	}
}

func flag(is bool) string {
	if is {
		return "t"
	}
	return "f"
}

func class(o object) []row {
	return []row{{
		"relchecks": "0", "relkind": o.relkind(), "relhasindex": flag(o.index == nil && len(o.table.Indexes) > 0),
		"reltablespace": "0", "relpersistence": "p", "relreplident": "d", "pg_get_partkeydef": o.table.PartitionKey,
	}}
}

func attributes(o object) (rows []row) {
	columns := o.table.Columns
	if o.index != nil {
		columns = o.index.Columns
	}
	for _, c := range columns {
		rows = append(rows, row{
			"attname": c.Name, "format_type": typeName(c.Type), "pg_get_expr": c.Default, "attnotnull": flag(c.NotNull),
			"is_key": "yes", "indexdef": c.Name, "attstorage": "p",
		})
	}
	return rows
}

// typeName spells a type as Weir does, since PostgreSQL lacks some.
func typeName(t column.Type) string { return strings.ToLower(t.String()) }

func (x *Index) scope() string {
	switch {
	case x.Primary:
		return ""
	case x.Global:
		return "GLOBAL"
	default:
		return "LOCAL"
	}
}

func (x *Index) row() row {
	var names []string
	for _, c := range x.Columns {
		names = append(names, c.Name)
	}
	return row{
		"indisprimary": flag(x.Primary), "indisunique": flag(x.Primary), "indisvalid": flag(x.Ready), "reltablespace": "0",
		"amname": cmp.Or(strings.ToLower(x.scope()), "ordered"), "relname": x.Name,
		// psql shows what comes after USING.
		"pg_get_indexdef": strings.TrimSpace(fmt.Sprintf("CREATE INDEX USING (%s) %s", strings.Join(names, ", "), x.scope())),
	}
}

func indexes(o object) (rows []row) {
	for _, x := range o.table.Indexes {
		rows = append(rows, x.row())
	}
	return rows
}

func index(o object) []row {
	if o.index == nil {
		return nil
	}
	r := o.index.row()
	r["relname"] = o.table.Name
	return []row{r}
}

func partitions(o object) (rows []row) {
	if o.index != nil {
		return nil
	}
	for _, p := range o.table.Partitions {
		rows = append(rows, row{"oid": p, "relkind": "r"})
	}
	return rows
}
