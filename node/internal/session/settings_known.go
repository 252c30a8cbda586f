package session

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/node/internal/session/pgcatalog"
)

const (
	readCommitted   = "read committed"
	blockReadOnly   = "transaction_read_only"
	defaultReadOnly = "default_transaction_read_only"
	// maxDuration is PostgreSQL's, about 24 days.
	maxDuration = (1<<31 - 1) * time.Millisecond
)

// setting is one that Weir has.
type setting struct {
	initial string
	// accept returns a value as SHOW gives it, if Weir would honour it. It is nil if none can be set.
	accept func(value string) (string, bool)
	hint   string
	// reportAs is its name in the protocol, if clients are told of each change.
	reportAs string
}

const (
	durationHint  = "Give a time such as '5 seconds' or '250ms', or 0."
	isolationHint = "Weir has no multi-row transactions: give 'read committed'."
	flagHint      = "Give on or off."
)

var known = map[string]setting{
	"max_staleness":     {initial: "0", accept: duration, hint: durationHint},
	"last_staleness":    {},
	"statement_timeout": {initial: "0", accept: duration, hint: durationHint},

	"application_name":    {accept: func(v string) (string, bool) { return strings.ToValidUTF8(v, "?"), len(v) <= 256 }, hint: "Give up to 256 bytes.", reportAs: "application_name"},
	"client_min_messages": {initial: "notice", accept: oneOf("debug5", "debug4", "debug3", "debug2", "debug1", "debug", "log", "info", "notice", "warning", "error"), hint: "Give notice, warning or error."},
	"search_path":         {initial: "public", accept: searchPath, hint: "Every table is in the schema public."},
	defaultReadOnly:       {initial: "off", accept: flag, hint: flagHint, reportAs: defaultReadOnly},
	blockReadOnly:         {accept: flag, hint: flagHint},

	// These take the values under which results are as Weir gives them.
	"client_encoding":               {initial: "UTF8", accept: encoding, hint: "Weir sends and takes only UTF8.", reportAs: "client_encoding"},
	"datestyle":                     {initial: "ISO, MDY", accept: dateStyle, hint: "Weir writes dates only in the style ISO.", reportAs: "DateStyle"},
	"intervalstyle":                 {initial: "postgres", accept: oneOf("postgres"), hint: "Weir writes intervals only in the style postgres.", reportAs: "IntervalStyle"},
	"timezone":                      {initial: "UTC", accept: timeZone, hint: "Weir's times are all in UTC: set the client's zone to that, as with PGTZ=UTC.", reportAs: "TimeZone"},
	"extra_float_digits":            {initial: "1", accept: oneOf("1", "2", "3"), hint: "Weir writes floats exactly, as PostgreSQL does for 1 to 3."},
	"standard_conforming_strings":   {initial: "on", accept: only("on"), hint: `Write E'…' for a string with backslash escapes.`, reportAs: "standard_conforming_strings"},
	"transaction_isolation":         {initial: readCommitted, accept: weakIsolation, hint: isolationHint},
	"default_transaction_isolation": {initial: readCommitted, accept: weakIsolation, hint: isolationHint},

	// Weir does at least what these ask, whatever their values: it holds no locks, and every write is durable.
	"lock_timeout":       {initial: "0", accept: duration, hint: durationHint},
	"synchronous_commit": {initial: "on", accept: flag, hint: flagHint},

	"idle_in_transaction_session_timeout": {initial: "0", accept: oneOf("0"), hint: "Weir ends no session for being idle, since one holds nothing."},

	"server_version":        {initial: pgcatalog.Version + " (Weir)", reportAs: "server_version"},
	"server_version_num":    {initial: pgcatalog.VersionNumber},
	"server_encoding":       {initial: "UTF8", reportAs: "server_encoding"},
	"integer_datetimes":     {initial: "on", reportAs: "integer_datetimes"},
	"in_hot_standby":        {initial: "off", reportAs: "in_hot_standby"},
	"is_superuser":          {initial: "off", reportAs: "is_superuser"},
	"session_authorization": {reportAs: "session_authorization"},
}

func oneOf(values ...string) func(string) (string, bool) {
	return func(v string) (string, bool) {
		v = strings.ToLower(v)
		return v, slices.Contains(values, v)
	}
}

func weakIsolation(v string) (string, bool) { return oneOf(readCommitted, "read uncommitted")(v) }

func flag(v string) (string, bool) {
	b := column.NewVector(column.Of(column.Bool))
	if b.AppendParsed([]byte(v)) != nil {
		return "", false
	}
	return [...]string{"off", "on"}[b.Ints[0]], true
}

func only(state string) func(string) (string, bool) {
	return func(v string) (string, bool) {
		v, _ = flag(v)
		return v, v == state
	}
}

// encoding takes SQL_ASCII too, which asks for bytes as they are.
func encoding(v string) (string, bool) {
	switch strings.ToUpper(strings.NewReplacer("-", "", "_", "", "'", "").Replace(v)) {
	case "UTF8", "UNICODE":
		return "UTF8", true
	case "SQLASCII":
		return "SQL_ASCII", true
	default:
		return "", false
	}
}

// dateStyle takes any order of fields, which is for dates that Weir does not read.
func dateStyle(v string) (string, bool) {
	order := ""
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.ToUpper(v), ",", " ")) {
		if word == "MDY" || word == "DMY" || word == "YMD" {
			order = word
		} else if word != "ISO" {
			return "", false
		}
	}
	return "ISO, " + cmp.Or(order, "MDY"), true
}

func timeZone(v string) (string, bool) {
	_, ok := oneOf("utc", "gmt", "uct", "universal", "zulu", "z", "0", "+00", "+00:00", "utc0", "gmt0")(strings.TrimPrefix(strings.ToLower(v), "etc/"))
	return "UTC", ok
}

func searchPath(v string) (string, bool) {
	return v, slices.Contains(strings.Fields(strings.NewReplacer(",", " ", `"`, "").Replace(strings.ToLower(v))), "public")
}

func duration(v string) (string, bool) {
	d, ok := parseDuration(v)
	return spellDuration(d), ok
}

// parseDuration takes a bare number for milliseconds, as PostgreSQL does.
func parseDuration(v string) (time.Duration, bool) {
	if _, err := strconv.ParseFloat(strings.TrimSpace(v), 64); err == nil {
		v += " ms"
	}
	interval, err := column.ParseInterval([]byte(v))
	if err != nil || interval.Hi < 0 || interval.Hi > maxDuration.Microseconds() {
		return 0, false
	}
	return time.Duration(interval.Hi) * time.Microsecond, true
}

// spellDuration rounds up to a millisecond, so that a bound stays one.
func spellDuration(d time.Duration) string {
	switch ms := (d + time.Millisecond - 1).Milliseconds(); {
	case ms == 0:
		return "0"
	case ms%1000 == 0:
		return fmt.Sprintf("%ds", ms/1000)
	default:
		return fmt.Sprintf("%dms", ms)
	}
}
