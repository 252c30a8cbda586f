package catalog

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/format"
	"github.com/weirstream/weir/flowengine/format/csv"
)

var csvFormat = formatKind{
	extension: "csv",
	decoder: func(s Settings, fields []column.Field, wanted []bool) format.Decoder {
		return csv.NewDecoder(s.csvTable(fields), wanted)
	},
	encoder: func(s Settings, fields []column.Field) format.Encoder { return csv.NewEncoder(s.csvTable(fields)) },
	framing: func(s Settings, fields []column.Field) connector.Framing { return s.csvTable(fields) },
	header:  func(s Settings, fields []column.Field) []byte { return csv.Header(s.csvTable(fields)) },
}

func (s Settings) csvTable(fields []column.Field) csv.Table {
	s.CSV.TimestampUnit = s.TimestampUnit
	return csv.Table{Fields: fields, Options: s.CSV}
}

var isTrue, isFalse = map[string]bool{"true": true, "false": false}, map[string]bool{"true": false, "false": true}

var csvOptions = map[string]option{
	"csv.delimiter": {
		either, "The separator, such as `';'` or `'tab'`. By default the one that a file's header shows, or else a comma.",
		func(s *Settings, v string) error {
			if v == `\t` || strings.EqualFold(v, "tab") {
				v = "\t"
			}
			if len(v) != 1 || !csv.IsDelimiter(v[0]) {
				return errors.New("'tab', a space or one of , ; | : ^ ~ # ! $ % & * @ /")
			}
			s.CSV.Delimiter = v[0]
			return nil
		},
	},
	"csv.header": {
		either, "With `'false'`, files have no header, and their fields are in the order of the columns. Kafka's messages never have one.",
		func(s *Settings, v string) error { return choose(&s.CSV.NoHeader, v, isFalse) },
	},
	"csv.null": {
		either, "How NULL is spelled, such as `'NA'`. An empty field is always read as NULL.",
		func(s *Settings, v string) error {
			if s.CSV.Null = v; strings.ContainsAny(v, "\",;|\t\r\n") {
				return errors.New("text with no quote, separator or line break")
			}
			return nil
		},
	},
	"csv.skip_lines": {
		reading, "How many lines to pass over at the start of each file. A title needs none.",
		func(s *Settings, v string) (err error) {
			if s.CSV.SkipLines, err = strconv.Atoi(v); err != nil || s.CSV.SkipLines < 0 {
				return errors.New("a number of lines")
			}
			return nil
		},
	},
	"csv.quote": {
		reading, "With `''`, a quote is a character like any other. `'\"'` by default.",
		func(s *Settings, v string) error {
			return choose(&s.CSV.NoQuotes, v, map[string]bool{"": true, `"`: false})
		},
	},
	"csv.missing_columns": {
		reading, "What to do if a header lacks a column: `'fail'`, the default, or read it as `'null'`.",
		func(s *Settings, v string) error {
			return choose(&s.CSV.Missing, v, map[string]bool{"fail": false, "null": true})
		},
	},
	"csv.ragged": {
		reading, "With `'true'`, the fields that a row lacks are NULL, and those that it has too many are ignored.",
		func(s *Settings, v string) error { return choose(&s.CSV.Ragged, v, isTrue) },
	},
	"csv.decimal": {
		reading, "The decimal mark: `'.'` or `','`. A point by default, unless that separates thousands.",
		func(s *Settings, v string) error {
			return choose(&s.CSV.Decimal, v, map[string]byte{".": '.', ",": ','})
		},
	},
	"csv.thousands": {
		reading, "What separates thousands: `','`, `'.'`, `' '` or an apostrophe. Nothing by default.",
		func(s *Settings, v string) error {
			return choose(&s.CSV.Thousands, v, map[string]string{"": "", ",": ",", ".": ".", " ": " ", "'": "'"})
		},
	},
	"csv.date_order": {
		reading, "`'dmy'` or `'mdy'`, for dates whose year comes last. `'ymd'` by default.",
		func(s *Settings, v string) error {
			return choose(&s.CSV.DateOrder, v, map[string]csv.DateOrder{"ymd": csv.YearFirst, "dmy": csv.DayFirst, "mdy": csv.MonthFirst})
		},
	},
	"csv.escape_formulas": {
		writing, "With `'true'`, the default, text that a spreadsheet would run as a formula gets an apostrophe before it.",
		func(s *Settings, v string) error { return choose(&s.CSV.KeepFormulas, v, isFalse) },
	},
}

// checkCSV refuses options that do not go together. None may be given and ignored.
func checkCSV(list optionList, s Settings) error {
	o, needs, inKafka := s.CSV, list.needs, s.Connector == "kafka"
	return cmp.Or(
		needs("csv.", s.Format == "csv", "'format' = 'csv'"),
		needs("csv.header", !inKafka || o.NoHeader, "another connector, since a message is one row"),
		needs("csv.skip_lines", !inKafka, "another connector, since a message is one row"),
		needs("csv.missing_columns", !inKafka && !o.NoHeader, "a header; for rows that are short, set 'csv.ragged' = 'true'"),
		needs("csv.thousands", o.Thousands != string(rune(o.Decimal)), "another 'csv.decimal'"),
		needs("csv.null", strings.IndexByte(o.Null, o.Delimiter) < 0, "another 'csv.delimiter'"),
	)
}
