package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Load reads the cases in the files that match a glob.
func Load(glob string) (all []*Case, err error) {
	paths, err := filepath.Glob(glob)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		list, err := Parse(filepath.Base(path), string(text))
		if err != nil {
			return nil, err
		}
		all = append(all, list...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("no cases in %s", glob)
	}
	return all, nil
}

// Parse reads the cases in the text of a file.
func Parse(file, text string) (all []*Case, err error) {
	var p *parser
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSuffix(line, "\r")
		switch name, begins := strings.CutPrefix(line, "== "); {
		case line == "" || line[0] == '#':
		case begins:
			p = &parser{Case: &Case{File: file, Line: i + 1, Name: name}}
			all = append(all, p.Case)
		case p == nil:
			err = errors.New("a case begins with ==")
		default:
			err = p.take(line)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, i+1, err)
		}
	}
	for _, c := range all {
		if len(c.Streams)+len(c.Prints)+len(c.Error) == 0 {
			return nil, fmt.Errorf("%s:%d: the case checks nothing", file, c.Line)
		}
	}
	return all, nil
}

// parser fills one case.
type parser struct {
	*Case
	// more takes the lines that begin with no keyword.
	more func(line string)
}

var tableLine = regexp.MustCompile(`^(\w+) (\(.*?\))(?: WITH (.*))?$`)

func (p *parser) take(line string) error {
	switch word, rest, _ := strings.Cut(line, " "); word {
	case "table":
		parts := tableLine.FindStringSubmatch(rest)
		if parts == nil {
			return errors.New("write table NAME (COLUMNS) [WITH OPTIONS]")
		}
		p.Tables = append(p.Tables, Table{Name: parts[1], Columns: parts[2], Options: parts[3]})
		return p.file("file", "")
	case "file", "raw":
		return p.file(word, rest)
	case "before":
		p.statement(&p.Before, rest)
	case "after":
		p.statement(&p.After, rest)
	case "stream":
		name, options, _ := strings.Cut(rest, " WITH ")
		p.Streams, p.more = append(p.Streams, Stream{Name: name, Options: options}), nil
	case "query":
		if len(p.Streams) == 0 || last(p.Streams).Query != "" {
			p.Streams = append(p.Streams, Stream{Name: "result"})
		}
		p.text(&last(p.Streams).Query, rest)
	case "want":
		if len(p.Streams) == 0 {
			return errors.New("want follows a query")
		}
		p.list(&last(p.Streams).Want)
	case "prints":
		p.list(&p.Prints)
	case "says":
		return p.counts(rest)
	case "error":
		p.Error, p.more = strings.Split(rest, " | "), nil
	default:
		if p.more == nil {
			return fmt.Errorf("no keyword %q", word)
		}
		p.more(line)
	}
	return nil
}

func last[T any](list []T) *T { return &list[len(list)-1] }

func (p *parser) file(word, rest string) error {
	if len(p.Tables) == 0 {
		return errors.New(word + " follows a table")
	}
	t, raw := last(p.Tables), ""
	if word == "file" {
		t.Files = append(t.Files, "")
	} else if err := json.Unmarshal([]byte(rest), &raw); err != nil {
		return err
	}
	*last(t.Files) += raw
	p.more = func(line string) { *last(t.Files) += line + "\n" }
	return nil
}

func (p *parser) statement(to *[]string, first string) {
	*to = append(*to, "")
	p.text(last(*to), first)
}

func (p *parser) text(to *string, first string) {
	*to, p.more = first, func(line string) { *to += "\n" + line }
}

func (p *parser) list(to *[]string) {
	p.more = func(line string) { *to = append(*to, line) }
}

func (p *parser) counts(text string) (err error) {
	counts := map[string]*int64{"late": &p.Counts.Late, "bad": &p.Counts.Bad, "future": &p.Counts.Future}
	for item := range strings.SplitSeq(text, " | ") {
		number, kind, _ := strings.Cut(item, " ")
		if counts[kind] == nil {
			return errors.New("write says 1 late | 2 bad | 3 future")
		}
		if *counts[kind], err = strconv.ParseInt(number, 10, 64); err != nil {
			return err
		}
	}
	p.more = nil
	return nil
}
