package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/peterh/liner"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

const shellHelp = "A statement ends with a semicolon. Tab completes, Up and Ctrl-R recall,\n" +
	"Ctrl-C cancels a statement, and Ctrl-D or exit leaves."

// shell reads statements from a terminal and runs them.
type shell struct {
	session *client.Session
	format  render.Format
	editor  *liner.State
	history *history
	words   *completer
	// pending is the start of a statement that has not ended yet.
	pending string
}

func runShell(server *client.Client, format render.Format) (err error) {
	// A cluster that is there but unwell is still worth a shell.
	if _, err := server.Status(context.Background()); errors.Is(err, client.ErrUnreachable) {
		return err
	}
	fmt.Fprintln(os.Stderr, shellHelp)
	s := &shell{session: server.NewSession(), format: format, editor: liner.NewLiner(), history: &history{}}
	defer func() { err = errors.Join(err, s.editor.Close()) }()
	s.words = &completer{listTables: func() []string { return listTables(server) }}
	s.editor.SetCtrlCAborts(true)
	s.editor.SetMultiLineMode(true)
	s.editor.SetTabCompletionStyle(liner.TabPrints)
	s.editor.SetWordCompleter(s.words.complete)
	earlier, err := s.history.load()
	warnOfHistory(err)
	for _, statement := range earlier {
		s.editor.AppendHistory(statement)
	}
	return s.loop()
}

func (s *shell) loop() error {
	for {
		prompt := "weir> "
		if s.pending != "" {
			prompt = "   -> "
		}
		line, err := s.editor.Prompt(prompt)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.pending = ""
			continue
		case errors.Is(err, io.EOF) && s.pending != "":
			return errors.New("\nThe last statement had no semicolon, and was not run.")
		case errors.Is(err, io.EOF):
			fmt.Fprintln(os.Stderr)
			return nil
		case err != nil:
			return err
		}
		if s.pending == "" {
			switch strings.ToLower(strings.Trim(line, "; \t")) {
			case "exit", "quit", `\q`:
				return nil
			case "help", `\?`:
				fmt.Fprintln(os.Stderr, shellHelp+"\nTry SHOW TABLES; or SHOW STREAMING TABLES; or SHOW NODES;")
				continue
			}
		}
		var ended string
		if ended, s.pending = cutStatements(s.pending + line + "\n"); ended != "" {
			if err := s.run(ended); err != nil {
				return err
			}
		}
	}
}

// run returns only the errors that end the shell.
func (s *shell) run(sql string) error {
	if line, ok := oneLine(sql); ok {
		s.editor.AppendHistory(line)
		warnOfHistory(s.history.add(line))
	}
	s.words.forget()
	err := advise(runSQL(s.session.Execute, s.format, sql))
	code, signalled := errors.AsType[exitCode](err)
	switch {
	case signalled && code != exitCode(signalExit+syscall.SIGINT):
		return err
	case signalled:
		s.pending = ""
		fmt.Fprintln(os.Stderr, "Cancelled.")
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
	}
	return nil
}

func warnOfHistory(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "History will not be saved:", err)
	}
}
