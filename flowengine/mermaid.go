package flowengine

import (
	"fmt"
	"strings"
	"unicode"
)

// shapes has the brackets of the steps that are not drawn as boxes.
var shapes = map[kind][2]string{
	kindStart: {"([", "])"}, kindClose: {"([", "])"},
	kindConditions: {"{", "}"}, kindLoop: {"{", "}"},
	kindParallel: {"[/", `\]`}, kindJoin: {`[\`, "/]"},
	kindBlock: {"[[", "]]"},
}

// Mermaid returns the flow as a Mermaid flowchart.
func (f *Flow[In, Out]) Mermaid() string {
	var nodes, edges strings.Builder
	for _, s := range f.engine.steps {
		label, shape := s.name, shapes[s.kind]
		if s.named {
			label = string(s.kind) + ": " + s.name
		}
		if shape[0] == "" {
			shape = [2]string{"[", "]"}
		}
		fmt.Fprintf(&nodes, "    s%d%s\"%s\"%s\n", s.index, shape[0], plain(label), shape[1])
		for _, e := range s.next {
			arrow := "-->"
			if e.label != "" {
				arrow += "|" + e.label + "|"
			}
			fmt.Fprintf(&edges, "    s%d %s s%d\n", s.index, arrow, e.step.index)
		}
	}
	return "flowchart TD\n" + nodes.String() + edges.String()
}

// plain spells all that Mermaid could take for markup as entities.
func plain(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" _-.,:", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
