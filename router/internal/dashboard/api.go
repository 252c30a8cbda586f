package dashboard

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/http"

	"github.com/weirstream/weir/partition/registry"
	weirv1 "github.com/weirstream/weir/proto/weir/v1"
)

// API is what the page asks of a router.
type API struct {
	Mirror *registry.Mirror
	// Status asks the leader, and Run runs a script with the rights of the request's caller.
	Status func(context.Context, *weirv1.GetStatusRequest) (*weirv1.GetStatusResponse, error)
	Run    func(context.Context, *weirv1.ExecuteRequest, func(*weirv1.ExecuteResponse) error) error
}

// Handler serves the paths under /api/. Only a POST can change anything.
func (a API) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/cluster", a.cluster)
	mux.HandleFunc("GET /api/maps", a.maps)
	mux.HandleFunc("GET /api/hot-keys", a.show("SHOW HOT KEYS FROM "))
	mux.HandleFunc("GET /api/rejected", a.show("SHOW REJECTED ROWS FROM "))
	mux.HandleFunc("POST /api/sql", a.console)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

// anyBytes lets names, rows and errors through whatever they hold. What is not UTF-8 becomes U+FFFD.
var anyBytes = jsontext.AllowInvalidUTF8(true)

func reply[T clusterReply | mapsReply | shown](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, body, anyBytes) // The caller may have gone.
}
