package cmd

import (
	"iter"
	"regexp"
	"strings"
)

// The shell knows only as much of SQL as tells where a statement ends. These are the
// rules of package syntax's lexer for quotes and comments.
var (
	piecePattern = regexp.MustCompile(`(?s)^(?:\s+|--[^\r\n]*` +
		`|[eE]'(?:[^'\\]|''|\\.)*'?|'[^']*'?|"[^"]*"?|` + "`[^`]*`?" +
		`|[\pL_][\pL\pN\pM_$]*|.)`)
	dollarTagPattern = regexp.MustCompile(`^\$(?:[\pL_][\pL\pN\pM_]*)?\$`)
)

// pieces cuts SQL into spaces, comments, quoted texts, words and single characters, and
// says of each whether it means anything. What is not closed runs to the end, and does.
func pieces(sql string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for sql != "" {
			n := len(piecePattern.FindString(sql))
			matters := strings.TrimSpace(sql[:n]) != "" && !strings.HasPrefix(sql, "--")
			if tag := dollarTagPattern.FindString(sql); tag != "" {
				_, after, _ := strings.Cut(sql[len(tag):], tag)
				n = len(sql) - len(after)
			} else if strings.HasPrefix(sql, "/*") {
				n, matters = blockComment(sql)
			}
			if !yield(sql[:n], matters) {
				return
			}
			sql = sql[n:]
		}
	}
}

// blockComment measures the comment that begins sql, with those nested in it.
func blockComment(sql string) (n int, open bool) {
	for depth := 0; n+1 < len(sql); n++ {
		switch sql[n : n+2] {
		case "/*":
			depth, n = depth+1, n+1
		case "*/":
			if depth, n = depth-1, n+1; depth == 0 {
				return n + 1, false
			}
		}
	}
	return len(sql), true
}

// cutStatements parts the statements that have ended from the start of the next.
// Either is empty if it would mean nothing.
func cutStatements(sql string) (ended, pending string) {
	at, begun, hasStatement := 0, false, false
	end := 0
	for piece, matters := range pieces(sql) {
		if at += len(piece); piece == ";" {
			end, hasStatement, begun = at, hasStatement || begun, false
		} else if matters {
			begun = true
		}
	}
	if hasStatement {
		ended = sql[:end]
	}
	if begun {
		pending = sql[end:]
	}
	return ended, pending
}

// oneLine returns the same statements on one line, unless a quoted text has several.
func oneLine(sql string) (string, bool) {
	var line strings.Builder
	for piece, matters := range pieces(sql) {
		if matters {
			line.WriteString(piece)
		} else if !strings.HasSuffix(line.String(), " ") {
			line.WriteByte(' ')
		}
	}
	return strings.TrimSpace(line.String()), !strings.ContainsAny(line.String(), "\r\n")
}
