package sql_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/flowengine/connector"
	"github.com/weirstream/weir/flowengine/connector/file"
	"github.com/weirstream/weir/flowengine/dataflow"
	"github.com/weirstream/weir/flowengine/expr"
	"github.com/weirstream/weir/flowengine/format/csv"
	"github.com/weirstream/weir/flowengine/format/jsonl"
	"github.com/weirstream/weir/flowengine/sql/catalog"
	"github.com/weirstream/weir/flowengine/sql/plan"
	"github.com/weirstream/weir/flowengine/sql/syntax"
	"github.com/weirstream/weir/flowengine/stored"
	"github.com/weirstream/weir/partition"
)

var update = flag.Bool("update", false, "rewrite the lists in docs/")

func TestManualIsCurrent(t *testing.T) {
	checkLists(t, "../../docs/sql.md", map[string]string{
		"options": optionList(catalog.OptionReference()), "aggregates": aggregateList(), "functions": functionList(), "limits": limitList(),
	})
	checkLists(t, "../../docs/kafka.md", map[string]string{"options": optionList(catalog.KafkaReference())})
}

func checkLists(t *testing.T, manual string, lists map[string]string) {
	t.Helper()
	saved, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	page := string(saved)
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		begin, end := "<!-- begin "+name+" -->\n", "<!-- end "+name+" -->\n"
		before, rest, _ := strings.Cut(page, begin)
		_, after, found := strings.Cut(rest, end)
		if !found {
			t.Fatalf("%s has no place for the list of %s", manual, name)
		}
		page = before + begin + "\n" + lists[name] + "\n" + end + after
	}
	if *update {
		if err := os.WriteFile(manual, []byte(page), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if page != string(saved) {
		t.Errorf("%s is out of date: run go test ./test/sql -run Manual -update", manual)
	}
}

func tableRow(cells ...string) string {
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

func tableHead(titles ...string) string {
	return tableRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

func optionList(options []catalog.OptionDoc) string {
	lines := []string{tableHead("Option", "Of", "Meaning")}
	for _, o := range options {
		lines = append(lines, tableRow("`'"+o.Name+"'`", o.Of, o.Summary))
	}
	return strings.Join(lines, "")
}

func aggregateList() string {
	lines := []string{tableHead("Call", "Result")}
	for _, doc := range plan.Aggregates() {
		if len(doc.Aliases) > 0 {
			doc.Summary += " Also `" + strings.ToUpper(strings.Join(doc.Aliases, "`, `")) + "`."
		}
		lines = append(lines, tableRow("`"+doc.Usage+"`", doc.Summary))
	}
	return strings.Join(lines, "")
}

func functionList() (text string) {
	group := ""
	for _, doc := range expr.Reference() {
		if doc.Group != group {
			group = doc.Group
			text += "\n### " + group + "\n\n" + tableHead("Call", "Result")
		}
		text += tableRow("`"+doc.Usage+"`", doc.Summary)
	}
	return strings.TrimPrefix(text, "\n")
}

func limitList() string {
	return tableHead("What", "At most") +
		tableRow("A line of input", fmt.Sprint(connector.MaxLine>>20, " MiB")) +
		tableRow("Nesting in JSON", humanize.Comma(jsonl.MaxDepth)) +
		tableRow("Elements and fields in a line of JSON", humanize.Comma(jsonl.MaxParts)) +
		tableRow("Arrays and structs, one inside another", humanize.Comma(column.MaxNesting)) +
		tableRow("The fields of one type, at all depths", humanize.Comma(column.MaxFields)) +
		tableRow("A quoted field of CSV", fmt.Sprint(csv.MaxQuoted>>20, " MiB")) +
		tableRow("The lines within which a CSV's header stands", humanize.Comma(csv.HeaderLines)) +
		tableRow("The window of a zstd file", fmt.Sprint(file.MaxWindow>>20, " MiB")) +
		tableRow("A script", "16 MiB") +
		tableRow("Nesting of parentheses, subqueries, calls and `CASE`", humanize.Comma(syntax.MaxDepth)) +
		tableRow("The height of a statement's tree, as in `a + b + c + …`", humanize.Comma(syntax.MaxHeight)) +
		tableRow("Steps in a plan, with a `WITH` query counted at each use", humanize.Comma(plan.MaxSteps)) +
		tableRow("Aliases that one alias is built from", humanize.Comma(plan.MaxAliases)) +
		tableRow("Slides in a `HOP`", humanize.Comma(plan.MaxPanes)) +
		tableRow("A window, a watermark's delay, or a time in an option", fmt.Sprint(catalog.MaxDuration.Hours()/24/365, " years")) +
		tableRow("Partitions", humanize.Comma(partition.MaxCount)) +
		tableRow("A stored table's partitions", humanize.Comma(stored.MaxPartitions)) +
		tableRow("A stored table's columns", humanize.Comma(catalog.MaxColumns)) +
		tableRow("A stored table's indexes", humanize.Comma(catalog.MaxIndexes)) +
		tableRow("The columns of a primary key or an index", humanize.Comma(catalog.MaxKeyColumns)) +
		tableRow("A stored row, its key, and its entry in an index", fmt.Sprint(stored.MaxRow>>20, " MiB, ", stored.MaxKey>>10, " KiB and ", stored.MaxIndexEntry>>10, " KiB")) +
		tableRow("A statement's parameters", humanize.Comma(syntax.MaxParams)) +
		tableRow("Bad and late rows that are kept; all are counted", "The last "+humanize.Comma(dataflow.MaxRejected)+", at 2 KiB each") +
		tableRow("A result of `repeat`, `replace`, `regexp_replace`, `array_to_string`, `lpad` or `rpad`", "64 MiB")
}
