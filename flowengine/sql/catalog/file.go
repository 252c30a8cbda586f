package catalog

import (
	"errors"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
)

var fileOptions = map[string]option{
	"path": {
		either, "The file, directory or glob to read, or the directory to write. It may begin with `s3://bucket/`.",
		func(s *Settings, v string) error { s.Path = v; return file.CheckS3(v) },
	},
	"encoding": {
		reading, "That of files with no byte-order mark, such as `'windows-1252'`. `'utf-8'` by default.",
		func(s *Settings, v string) (err error) {
			if s.Encoding, err = file.EncodingName(v); err != nil {
				return errors.New("the name of an encoding, such as 'utf-8', 'windows-1252', 'utf-16le' or 'shift_jis'")
			}
			return nil
		},
	},
	"watch.interval": {
		reading, "How often to look for new files. With it, the table never ends.",
		func(s *Settings, v string) error { return duration(&s.Watch, v, 10*time.Millisecond) },
	},
	"watch.settle": {
		reading, "How long an unfinished line or archive holds the watermark, after its file's last change. 10 seconds by default.",
		func(s *Settings, v string) error { return duration(&s.Settle, v, 0) },
	},
	"watch.unended": {
		reading, "What then becomes of a last line with no newline that may not be whole: `'wait'`, the default, or `'read'`.",
		func(s *Settings, v string) error {
			return choose(&s.ReadUnended, v, map[string]bool{"wait": false, "read": true})
		},
	},
}

func checkFile(list optionList, s Settings) error {
	if i := indexOption(list.list, "compression"); i >= 0 && s.Compression != "none" && file.Compressions[s.Compression] == nil {
		return list.script.Errorf(list.list[i].Value, "it must be 'none', 'gzip' or 'zstd'", "files cannot be compressed with %s", s.Compression)
	} else if err := list.needs("watch.", s.Watch > 0, "'watch.interval' = '…'"); err != nil {
		return err
	}
	return list.needs("connector", s.Path != "", "'path' = '…'")
}

func fileSource(t *Table, _ []bool, h Host) connector.Source {
	s := file.Source{Files: h.Files, Path: t.Path, Encoding: t.Encoding, Watch: t.Watch, Settle: t.Settle, ReadUnended: t.ReadUnended}
	if framing := formats[t.Format].framing; framing != nil {
		s.Framing = framing(t.Settings, t.valueFields())
	}
	return s.Connector()
}

// FileOutput returns what a sink's files are like.
func (s Settings) FileOutput(fields []column.Field) file.Output {
	kind := formats[s.Format]
	output := file.Output{Suffix: kind.extension, Compression: file.Compressions[s.Compression]}
	if kind.header != nil && len(fields) > 0 {
		output.Header = kind.header(s, fields)
	}
	return output
}
