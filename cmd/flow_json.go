package cmd

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/runs"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// readValues returns the JSON values in some arguments, of which "-" is standard input.
func readValues(ctx context.Context, args []string) (values []jsonValue, err error) {
	for _, arg := range args {
		name, text := fmt.Sprintf("%#.30q", arg), []byte(arg)
		if arg == "-" {
			name = "stdin"
			if text, err = readInput(ctx); err != nil {
				return nil, err
			}
		}
		more, err := parseValues(name, text)
		if err != nil && arg != "-" {
			return nil, fmt.Errorf("%w\n  JSON puts \" around text, and a shell needs ' around that, as in '\"yes\"' or '{\"total\": 950}'", err)
		} else if err != nil {
			return nil, err
		}
		values = append(values, more...)
	}
	return values, nil
}

// readInput returns all of standard input. It leaves room for white space, which a payload will not have.
func readInput(ctx context.Context) ([]byte, error) {
	if isTerminal(os.Stdin) {
		fmt.Fprintln(os.Stderr, "Type JSON, and Ctrl-D to end.")
	}
	var text []byte
	read := make(chan error, 1)
	// Nothing interrupts a read of standard input, so this may last until the process exits.
	go func() {
		read <- copyLines(os.Stdin, func(lines []byte) error {
			if text = append(text, lines...); len(text) > weirv1.MaxRowBytes {
				return fmt.Errorf("stdin has more than the limit of %d MiB: offer it in parts, with --open and --run", runs.MaxPayload>>20)
			}
			return nil
		})
	}()
	select {
	case err := <-read:
		return text, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func parseValues(name string, text []byte) (values []jsonValue, _ error) {
	malformed := func(offset int64, reason error) error {
		before := text[:min(int(offset), len(text))]
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		return fmt.Errorf("%s:%d:%d: this is not JSON: %w", name, bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1, reason)
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); ; {
		value, err := decoder.ReadValue()
		end := decoder.InputOffset()
		switch syntax, wrong := errors.AsType[*jsontext.SyntacticError](err); {
		case wrong:
			return nil, malformed(syntax.ByteOffset, syntax.Err)
		case errors.Is(err, io.EOF):
			return values, nil
		case err != nil:
			return nil, malformed(end, err)
		// The decoder would take 007 for three numbers, and 2024-03-01 for five.
		case value.Kind() == '0' && int(end) < len(text) && !bytes.ContainsAny(text[end:end+1], " \t\r\n"):
			return nil, malformed(end, errors.New("only white space may follow a number"))
		}
		values = append(values, value.Clone())
	}
}
