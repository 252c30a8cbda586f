//go:build ignore

// Reshape copies the benchmark's tables as other producers would have written them.
// Every query still has as many rows to read, with the same numbers and times.
//
//	go run reshape.go -shapes shuffled,spaced -in DIR -out DIR
package main

import (
	"bufio"
	"bytes"
	"encoding/json/jsontext"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	in     = flag.String("in", "data", "folder to read")
	out    = flag.String("out", "reshaped", "folder to write")
	named  = flag.String("shapes", "", "shapes to apply in order, with commas between them")
	random = rand.New(rand.NewPCG(7, 11))
)

// member is the JSON text of a key and of its value.
type member struct{ key, value string }

// line is a row, with the text that goes after each key and between members.
type line struct {
	members      []member
	colon, comma string
}

// rowsInTinyFile is how many rows each file has in the shape "tiny".
const rowsInTinyFile = 200

var shapes = map[string]func(*line){
	"tiny":   func(*line) {},
	"spaced": func(l *line) { l.colon, l.comma = ": ", ", " },
	"shuffled": func(l *line) {
		random.Shuffle(len(l.members), func(i, j int) { l.members[i], l.members[j] = l.members[j], l.members[i] })
	},
	"escaped": func(l *line) {
		for i, m := range l.members {
			if slices.Contains(prose, m.key) {
				l.members[i].value = foreign.Replace(m.value)
			}
		}
	},
	"nested": func(l *line) {
		device := fmt.Sprintf(`{"os"%[1]s"v%[3]d"%[2]s"screen"%[1]s[%[4]d%[2]s%[5]d]%[2]s"geo"%[1]s{"lat"%[1]s%.4[6]f%[2]s"exact"%[1]s%[7]t}%[2]s"tags"%[1]s["a"%[2]s"b}"]}`,
			l.colon, l.comma, random.IntN(20), random.IntN(4000), random.IntN(3000), 180*random.Float64()-90, random.IntN(2) == 0)
		l.members = slices.Insert(l.members, 1, member{`"device"`, device})
	},
	"wide": func(l *line) {
		for n := len(l.members); n < 100; n++ {
			value := []string{fmt.Sprint(random.IntN(100_000)), fmt.Sprintf(`"v%x"`, random.Uint32()), fmt.Sprintf("%.2f", 100*random.Float64()), "null", "true"}[n%5]
			l.members = append(l.members, member{fmt.Sprintf(`"field_%d"`, n), value})
		}
	},
}

// prose lists the texts that no query compares with a constant.
var prose = []string{`"name"`, `"city"`, `"item"`, `"description"`, `"url"`, `"extra"`, `"user_id"`}

// foreign gives each text another, with escapes of every kind and characters of every length.
var foreign = strings.NewReplacer("/", `\/`, "q", `\"`, "x", `\n`, "z", `\u00e9`, "j", "ü", "k", "漢", "w", "🌊", "user-", `us\u00e9r-`)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func parse(text []byte) line {
	l, d := line{colon: ":", comma: ","}, jsontext.NewDecoder(bytes.NewBuffer(text))
	next := func() string {
		value, err := d.ReadValue()
		check(err)
		return string(value)
	}
	_, err := d.ReadToken()
	for check(err); d.PeekKind() != '}'; {
		l.members = append(l.members, member{next(), next()})
	}
	return l
}

func (l line) append(dst []byte) []byte {
	before := "{"
	for _, m := range l.members {
		dst, before = append(dst, before+m.key+l.colon+m.value...), l.comma
	}
	return append(dst, "}\n"...)
}

func reshape(name string, names []string) {
	text, err := os.ReadFile(filepath.Join(*in, name))
	check(err)
	lines := slices.Collect(bytes.Lines(text))
	each := len(lines)
	if slices.Contains(names, "tiny") {
		each = rowsInTinyFile
	}
	check(os.MkdirAll(filepath.Join(*out, filepath.Dir(name)), 0o755))
	for i, part := range slices.Collect(slices.Chunk(lines, each)) {
		file, err := os.Create(filepath.Join(*out, fmt.Sprintf("%s-%d.json", strings.TrimSuffix(name, ".json"), i)))
		check(err)
		w := bufio.NewWriterSize(file, 1<<16)
		for _, text := range part {
			l := parse(text)
			for _, shape := range names {
				shapes[shape](&l)
			}
			_, _ = w.Write(l.append(w.AvailableBuffer())) // Flush reports a failure.
		}
		check(w.Flush())
		check(file.Close())
	}
}

func main() {
	flag.Parse()
	names := strings.Split(*named, ",")
	for _, name := range names {
		if shapes[name] == nil {
			log.Fatalf("no shape %q", name)
		}
	}
	files, err := filepath.Glob(filepath.Join(*in, "*", "*.json"))
	check(err)
	for _, file := range files {
		name, err := filepath.Rel(*in, file)
		check(err)
		reshape(name, names)
	}
}
