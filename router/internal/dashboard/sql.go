package dashboard

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"net/http"

	"google.golang.org/grpc/status"

	"github.com/weirstream/weir/flowengine/sql/syntax"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
	"github.com/weirstream/weir/router/session"
)

const (
	// consoleRows is how many of an answer's latest rows the page keeps, so no part has more.
	consoleRows = 1000
	// shownRows is how many of a SHOW's latest rows are given.
	shownRows = 100
	// scriptName is what errors call the console's script.
	scriptName = "console"
)

// part is a line of the console's answer. The last is an Error or the End.
type part struct {
	Done    string           `json:"done,omitempty"`
	Text    string           `json:"text,omitempty"`
	Columns []*weirv1.Column `json:"columns,omitempty"`
	rows
	Error *failure `json:"error,omitempty"`
	End   bool     `json:"end,omitzero"`
}

type failure struct {
	// Text is all of it, with its place and hint, as weir sql prints it.
	Text     string `json:"text"`
	SQLState string `json:"sqlstate"`
	// Start and End are offsets in bytes, if the fault has a place in the console's script.
	Start uint32 `json:"start"`
	End   uint32 `json:"end"`
}

func failureOf(err error) *failure {
	parts := session.Explain(err)
	f := &failure{Text: status.Convert(err).Message(), SQLState: parts.Sqlstate}
	if parts.Script == scriptName {
		f.Start, f.End = parts.Start, parts.End
	}
	return f
}

// console runs the script in the body, and answers in JSON lines until it ends or the caller hangs up.
func (a API) console(w http.ResponseWriter, r *http.Request) {
	script, err := io.ReadAll(http.MaxBytesReader(w, r.Body, weirv1.MaxScriptBytes))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		http.Error(w, fmt.Sprintf("the script is larger than the limit of %d MiB", weirv1.MaxScriptBytes>>20), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "cannot read the script: "+err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(p part) error {
		line, err := json.Marshal(p, anyBytes)
		if err == nil {
			_, err = w.Write(append(line, '\n'))
		}
		return errors.Join(err, http.NewResponseController(w).Flush())
	}
	err = a.Run(r.Context(), &weirv1.ExecuteRequest{Name: scriptName, Sql: string(script)}, func(response *weirv1.ExecuteResponse) error {
		p := part{Done: response.GetDone(), Text: response.GetText(), Columns: response.GetColumns().GetColumns()}
		if err := p.add(response.GetRows(), consoleRows); err != nil {
			return err
		}
		return send(p)
	})
	last := part{End: true}
	if err != nil {
		last = part{Error: failureOf(err)}
	}
	_ = send(last) // The caller may have gone.
}

// shown is the whole answer to a SHOW.
type shown struct {
	Columns []*weirv1.Column `json:"columns"`
	rows
	// Refusal is why there is none, such as that the table has no key.
	Refusal string `json:"refusal,omitempty"`
}

// show returns the handler of a statement that ends with the name in the query.
func (a API) show(statement string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body shown
		request := &weirv1.ExecuteRequest{Sql: statement + syntax.QuoteName(r.URL.Query().Get("name"))}
		err := a.Run(r.Context(), request, func(response *weirv1.ExecuteResponse) error {
			body.Columns = append(body.Columns, response.GetColumns().GetColumns()...)
			return body.add(response.GetRows(), shownRows)
		})
		if err != nil {
			body = shown{Refusal: session.Explain(err).Message}
		}
		reply(w, body)
	}
}
