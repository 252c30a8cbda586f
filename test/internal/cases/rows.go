package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strings"
)

// shownRows is how many of the rows that differ an error lists.
const shownRows = 20

// SameRows returns how two lists of JSON lines differ, or nil. Rows come in any
// order, columns in theirs, and numbers compare exactly and by value.
func SameRows(got, want []string) error {
	spelt := map[string]string{}
	excess := map[string]int{}
	for sign, lines := range map[int][]string{1: got, -1: want} {
		for _, line := range lines {
			key, err := canonical(line)
			if err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
			spelt[key] = line
			excess[key] += sign
		}
	}
	var differences []string
	for key, n := range excess {
		if n > 0 {
			differences = append(differences, fmt.Sprintf("%s: %d too many", spelt[key], n))
		} else if n < 0 {
			differences = append(differences, fmt.Sprintf("%s: %d too few", spelt[key], -n))
		}
	}
	if len(differences) == 0 {
		return nil
	}
	slices.Sort(differences)
	return fmt.Errorf("got %d rows, want %d\n%s", len(got), len(want), strings.Join(differences[:min(len(differences), shownRows)], "\n"))
}

// canonical returns a text that is the same for all spellings of a JSON value.
func canonical(line string) (string, error) {
	if !json.Valid([]byte(line)) {
		return "", errors.New("not JSON")
	}
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), nil
		} else if err != nil {
			return "", err
		}
		if number, ok := token.(json.Number); ok {
			token, _ = new(big.Rat).SetString(number.String())
		}
		fmt.Fprintf(&text, "%T %q ", token, fmt.Sprint(token))
	}
}
