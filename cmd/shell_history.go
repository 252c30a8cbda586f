package cmd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxHistory is the number of statements that a new shell recalls.
const maxHistory = 1000

// secretPattern finds an option that is named like a secret, and a URL with a password.
var secretPattern = regexp.MustCompile(`(?i)(password|passwd|secret|token|credential|jaas|key\.pem|(access|api|private).?key)[\w.-]*['"]?\s*=|://[^/\s]*:[^/\s]*@`)

// history is a file of statements, one a line, which only its owner can read.
type history struct {
	// path is empty until load has succeeded, and again after any failure.
	path string
}

// load returns the latest statements, and drops the others from the file.
func (h *history) load() ([]string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		state = filepath.Join(home, ".local", "state")
	}
	path := filepath.Join(state, "weir", "history")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	statements := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	if len(statements) > maxHistory {
		statements = statements[len(statements)-maxHistory:]
		if err := os.WriteFile(path, []byte(strings.Join(statements, "\n")+"\n"), 0o600); err != nil {
			return statements, err
		}
	}
	h.path = path
	return statements, nil
}

// add appends at once, so that a shell which is killed, or one of several, loses nothing.
func (h *history) add(statement string) error {
	if h.path == "" || secretPattern.MatchString(statement) {
		return nil
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err == nil {
		_, err = file.WriteString(statement + "\n")
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		h.path = ""
	}
	return err
}
