// Package session owns the contract between a front end that speaks to one client, such as
// the PostgreSQL port, and whatever runs that client's SQL.
package session
