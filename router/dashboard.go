package router

import (
	"net/http"

	"github.com/weirstream/weir/router/internal/dashboard"
)

// dashboard returns the handlers of "/" and of "/api/".
func (r *Router) dashboard() (page, api http.Handler) {
	return dashboard.Page(), dashboard.API{Mirror: r.Mirror, Status: r.GetStatus, Run: r.run}.Handler()
}
