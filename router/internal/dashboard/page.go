// Package dashboard is the operator's web page and the JSON API that it reads. It checks no
// token and sets no security policy: the router does both for all that it serves over HTTP.
package dashboard

import (
	"embed"
	"io/fs"
	"net/http"
)

//go:embed page
var embedded embed.FS

// Page serves the page's files.
func Page() http.Handler {
	files, _ := fs.Sub(embedded, "page") // It fails only for a malformed name.
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-cache") // The next binary's may differ.
		http.FileServerFS(files).ServeHTTP(w, r)
	})
	return mux
}
