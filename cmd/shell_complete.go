package cmd

import (
	"bytes"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weirstream/weir/internal/render"
	"github.com/weirstream/weir/router/client"
)

// completionTimeout is how long Tab waits for the names of tables.
const completionTimeout = time.Second

var keywords = strings.Fields(`ADD ALTER AND AS AVG BETWEEN BIGINT BOOLEAN BY CASE CAST COALESCE COLUMN COUNT CREATE DECIMAL DISTINCT DOUBLE
	DROP ELSE END EXISTS EXPLAIN FALSE FILTER FLOW FOR FROM GROUP HASH HAVING HOP HOT HOUR IF IN INSERT INTEGER INTERVAL INTO IS JOIN KEYS LEFT LIKE LIST
	MAX MIN MINUTE NODES NOT NULL ON OR PARTITION PARTITIONS PAUSE RANGE REJECTED REPLACE RESUME SECOND SELECT SESSION SHOW STREAMING SUM TABLE TABLES THEN TIMESTAMP TRUE
	TUMBLE VARCHAR VIEW VIEWS WATERMARK WHEN WHERE WITH`)

var (
	lastWordPattern   = regexp.MustCompile(`[\pL\pN_]*$`)
	wantsTablePattern = regexp.MustCompile(`(?i)\b(FROM|JOIN|TABLE|FLOW)\s+$`)
)

// completer offers keywords and the names of tables.
type completer struct {
	listTables func() []string
	tables     []string
}

// forget is for when the tables may have changed.
func (c *completer) forget() { c.tables = nil }

// complete is a liner.WordCompleter, whose cursor counts characters.
func (c *completer) complete(line string, cursor int) (head string, words []string, tail string) {
	head, tail = string([]rune(line)[:cursor]), string([]rune(line)[cursor:])
	typed := lastWordPattern.FindString(head)
	head = strings.TrimSuffix(head, typed)
	wantsTable := wantsTablePattern.MatchString(head)
	if typed == "" && !wantsTable {
		// A tab here is indentation, most likely pasted, and must still part two words.
		return head, []string{" "}, tail
	}
	if c.tables == nil {
		c.tables = c.listTables()
	}
	for _, table := range c.tables {
		if strings.HasPrefix(strings.ToLower(table), strings.ToLower(typed)) {
			if lastWordPattern.FindString(table) != table {
				table = `"` + strings.ReplaceAll(table, `"`, `""`) + `"`
			}
			words = append(words, table)
		}
	}
	if len(words) == 0 || !wantsTable {
		for _, keyword := range keywords {
			if typed != "" && strings.HasPrefix(keyword, strings.ToUpper(typed)) {
				if typed == strings.ToLower(typed) {
					keyword = strings.ToLower(keyword)
				}
				words = append(words, keyword)
			}
		}
	}
	slices.Sort(words)
	return head, slices.Compact(words), tail
}

// listTables returns the names that it gets in time. An error is no reason to disturb typing.
func listTables(server *client.Client) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	for part, err := range server.Execute(ctx, "SHOW TABLES; SHOW STREAMING TABLES") {
		if err != nil {
			break
		}
		for line := range bytes.Lines(part.Rows) {
			var row struct{ Name string }
			if json.Unmarshal(line, &row) == nil && row.Name != "" {
				names = append(names, render.SafeLine(row.Name))
			}
		}
	}
	return names
}
