package syntax

// The statements about stored tables.
type (
	// Insert is INSERT INTO Into [(Columns)], and then Values or a Query.
	Insert struct {
		Span
		Into    *TableName
		Columns []Name
		// Values has one empty row for DEFAULT VALUES.
		Values     []Row
		Query      *Query
		OnConflict *OnConflict
	}

	// Update is UPDATE Table SET … [WHERE …].
	Update struct {
		Span
		Table *TableName
		Set   []Assignment
		Where Expr
	}

	// Delete is DELETE FROM Table [WHERE …], or TRUNCATE Table.
	Delete struct {
		Span
		Table    *TableName
		Where    Expr
		Truncate bool
	}

	// Copy is COPY Into [(Columns)] FROM STDIN. Options that were left out have their defaults.
	Copy struct {
		Span
		Into    *TableName
		Columns []Name
		Format  CopyFormat
		Header  bool
		// Quote and Escape are for CSV alone, and binary has none of these.
		Delimiter, Quote, Escape byte
		Null                     string
	}

	// CreateIndex is CREATE INDEX. Its Name may be absent.
	CreateIndex struct {
		Span
		Name        Name
		IfNotExists bool
		Table       Name
		Columns     []Name
		Global      bool
	}

	// DropIndex is DROP INDEX.
	DropIndex struct {
		Span
		Name     Name
		IfExists bool
	}

	// ShowIndexes is SHOW INDEXES [FROM Table].
	ShowIndexes struct {
		Span
		Table Name
	}

	// Describe is DESCRIBE Name.
	Describe struct {
		Span
		Name Name
	}
)

// AsPipeline returns what an INSERT of a query's rows into a sink stands for.
func (in *Insert) AsPipeline() *CreateStreamingTable {
	name := Name{in.Into.Name.Span, "insert_into_" + in.Into.Name.Text}
	return &CreateStreamingTable{Span: in.Span, Name: name, Query: in.Query, Insert: in}
}

// Row is one (…) of VALUES. It has a nil for each DEFAULT.
type Row struct {
	Span
	Values []Expr
}

// OnConflict is ON CONFLICT [(Columns)] DO UPDATE SET … [WHERE …], or DO NOTHING if there is no Set.
type OnConflict struct {
	Span
	Columns []Name
	Set     []Assignment
	Where   Expr
}

// Assignment is Column = Value. Its Value is nil for DEFAULT.
type Assignment struct {
	Column Name
	Value  Expr
}

// CopyFormat is the form of the rows that follow a COPY.
type CopyFormat string

// The formats.
const (
	CopyText   CopyFormat = "text"
	CopyCSV    CopyFormat = "csv"
	CopyBinary CopyFormat = "binary"
)

func (*Insert) statement()      {}
func (*Update) statement()      {}
func (*Delete) statement()      {}
func (*Copy) statement()        {}
func (*CreateIndex) statement() {}
func (*DropIndex) statement()   {}
func (*ShowIndexes) statement() {}
func (*Describe) statement()    {}
