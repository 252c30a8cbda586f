// Package render shows answers, which are column names and JSON lines, as a table, as
// JSON or as CSV, and keeps what is in them from acting on a terminal or a spreadsheet.
// It knows nothing of SQL or of where the rows come from.
package render

import (
	"errors"
	"io"
	"slices"
)

// Format is a way to show answers. A pointer to one is a command-line flag.
type Format string

// The formats.
const (
	Table Format = "table"
	JSON  Format = "json"
	CSV   Format = "csv"
)

// Set takes a format's name.
func (f *Format) Set(name string) error {
	if !slices.Contains([]Format{Table, JSON, CSV}, Format(name)) {
		return errors.New("the formats are table, json and csv")
	}
	*f = Format(name)
	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (*Format) Type() string { return "format" }

// Printer writes answers one after another. It holds no rows back, so an answer may be endless.
type Printer struct {
	Out    io.Writer
	Format Format
	// Terminal says that Out is one. Elsewhere CSV keeps its control characters.
	Terminal bool

	columns []string
	// headless says that an answer has begun, and its header waits for the first rows' widths.
	headless bool
	widths   []int
	printed  bool
}

// Begin starts an answer that has rows.
func (p *Printer) Begin(columns []string) error {
	err := p.End()
	p.columns, p.headless, p.widths = columns, true, nil
	return err
}

// Rows writes some of the current answer's rows.
func (p *Printer) Rows(lines []byte) error {
	if p.Format == JSON {
		return p.write(SafeJSON(lines))
	}
	rows, err := parse(p.columns, lines)
	if err != nil {
		return err
	}
	var gap []byte
	if p.headless {
		rows, gap, p.headless = slices.Insert(rows, 0, texts(p.columns)), p.gap(), false
	}
	if p.Format == CSV {
		return p.write(appendCSV(gap, rows, p.Terminal))
	}
	p.widths = widen(p.widths, rows)
	return p.write(appendTable(gap, rows, p.widths))
}

// End finishes the current answer, if there is one: with no rows, it still has a header.
func (p *Printer) End() error {
	if !p.headless {
		return nil
	}
	return p.Rows(nil)
}

// Text writes an answer that is a text. In JSON and CSV it is one row with the column "text".
func (p *Printer) Text(text string) error {
	if p.Format == JSON || p.Format == CSV {
		return errors.Join(p.Begin([]string{"text"}), p.Rows(textRow(text)))
	}
	if err := p.End(); err != nil {
		return err
	}
	out := append(p.gap(), SafeText(text)...)
	if text != "" && text[len(text)-1] != '\n' {
		out = append(out, '\n')
	}
	return p.write(out)
}

// gap returns what parts an answer from the one before.
func (p *Printer) gap() []byte {
	if p.printed {
		return []byte("\n")
	}
	return nil
}

func (p *Printer) write(out []byte) error {
	if len(out) == 0 {
		return nil
	}
	p.printed = true
	_, err := p.Out.Write(out)
	return err
}
