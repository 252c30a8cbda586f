package syntax

// Query is [WITH …] SELECT …, and a statement by itself.
type Query struct {
	Span
	With []CTE
	// Union, if it is set, has the queries that UNION ALL joins, in place of all up to Qualify.
	Union    []*Query
	Distinct bool
	Items    []SelectItem
	From     Table // nil without FROM
	Where    Expr
	GroupBy  []Expr
	// GroupByAll is GROUP BY ALL.
	GroupByAll bool
	Having     Expr
	Qualify    Expr
	OrderBy    []OrderKey
	// Limit is nil for LIMIT ALL too. FETCH FIRST is a Limit.
	Limit, Offset Expr
	// Ending is the first words of ORDER BY, LIMIT, OFFSET or FETCH, if there is any.
	Ending Span
}

// OrderKey is one key of ORDER BY.
type OrderKey struct {
	Expr       Expr
	Descending bool
	// NullsFirst is the same as Descending, unless NULLS was written.
	NullsFirst bool
}

// CTE is one Name [(Columns)] AS (Query) of a WITH.
type CTE struct {
	Name    Name
	Columns []Name
	Query   *Query
}

// SelectItem is Expr [AS Alias], or, when Expr is nil, [Of.]*.
type SelectItem struct {
	Span
	Expr  Expr
	Alias Name
	Of    Name
}

// Table is what FROM reads: a *TableName, a *Subquery, an *Unnest or a *Join.
type Table interface {
	Node
	table()
}

type (
	// TableName names a table or a CTE.
	TableName struct {
		Span
		Name  Name
		Alias Name
	}

	// Subquery is (Query) [Alias [(Columns)]].
	Subquery struct {
		Span
		Query   *Query
		Alias   Name
		Columns []Name
	}

	// Unnest is UNNEST(Of) [WITH ORDINALITY] [Alias [(Columns)]], on the right of a Join.
	Unnest struct {
		Span
		Of         Expr
		Ordinality bool
		Alias      Name
		Columns    []Name
	}

	// Join is Left JOIN Right ON On. Its span covers only the words up to JOIN.
	Join struct {
		Span
		// KeepLeft and KeepRight say which unmatched rows stay: neither for
		// INNER, both for FULL.
		KeepLeft, KeepRight bool
		Left, Right         Table
		// On may be nil if Right is an Unnest.
		On Expr
		// AsOf is the place of FOR SYSTEM_TIME AS OF …, if there is one, and Time what ends it.
		AsOf Span
		Time Expr
	}
)

func (*Query) statement() {}

func (*TableName) table() {}
func (*Subquery) table()  {}
func (*Unnest) table()    {}
func (*Join) table()      {}
