// Package cases owns SQL tests as text: reading .cases files, laying out their input,
// and judging an answer. It runs nothing, so the same files serve any way of running SQL.
//
// A case is a run of lines. Blank lines, and those that begin with #, are skipped.
//
//	== NAME                               begins it
//	table NAME (COLUMNS) [WITH OPTIONS]   a file source; the lines after it are its rows
//	raw "JSON STRING"                     exact bytes to add to the file
//	file                                  begins the table's next file
//	before SQL                            a statement to run ahead of the queries
//	stream NAME [WITH OPTIONS]            names the next query, which is otherwise "result"
//	query SQL                             a streaming table that writes to files
//	want                                  the lines after it are that query's rows, in any order
//	after SQL                             a statement to run after the queries
//	prints                                the lines after it are all that is printed; … ends one early
//	says 1 late | 2 bad | 3 future        the counts over all the queries; any not given is zero
//	error A | B                           the script fails, and its message has each of these
//
// SQL may go on over more lines, and {dir} in it is the case's directory.
package cases

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Case is a script with its input and its answer.
type Case struct {
	// File and Line are where the case begins.
	File string
	Line int
	Name string

	Tables        []Table
	Before, After []string
	Streams       []Stream

	Prints []string
	Counts Counts
	// Error is empty if the script must succeed.
	Error []string
}

// Table is a source that reads a directory of files.
type Table struct {
	// Columns are in parentheses, and Options are not.
	Name, Columns, Options string
	Files                  []string
}

// Stream is a streaming table, and the lines of JSON that it must write.
type Stream struct {
	Name, Options, Query string
	Want                 []string
}

// Counts are the rows that a run reports apart from its results.
type Counts struct{ Late, Bad, Future int64 }

// WriteInput puts the tables' files in dir. It leaves alone those that are there.
func (c *Case) WriteInput(dir string) error {
	for _, t := range c.Tables {
		folder := filepath.Join(dir, t.Name)
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		for i, data := range t.Files {
			path := filepath.Join(folder, fmt.Sprintf("%d.json", i))
			if _, err := os.Stat(path); err == nil {
				continue
			}
			if err := os.WriteFile(path, []byte(data), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

// Script returns the statements that read the input in dir, and write there.
func (c *Case) Script(dir string) string {
	var statements []string
	for _, t := range c.Tables {
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s %s %s", t.Name, t.Columns, withFile(t.Name, t.Options)))
	}
	statements = append(statements, c.Before...)
	for _, s := range c.Streams {
		statements = append(statements, fmt.Sprintf("CREATE STREAMING TABLE %s %s AS\n%s", s.Name, withFile(s.sink(), s.Options), s.Query))
	}
	script := strings.Join(append(statements, c.After...), ";\n") + ";\n"
	return strings.ReplaceAll(script, "{dir}", strings.ReplaceAll(dir, "'", "''"))
}

func (s Stream) sink() string { return "out/" + s.Name }

func withFile(path, options string) string {
	if options != "" {
		options = ", " + options
	}
	return fmt.Sprintf("WITH ('connector' = 'file', 'path' = '{dir}/%s'%s)", path, options)
}

// Lines counts the input's lines.
func (c *Case) Lines() (n int) {
	for _, t := range c.Tables {
		for _, data := range t.Files {
			n += strings.Count(data, "\n")
		}
	}
	return n
}
