package expr

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/rawjson"
)

var errJSONPath = errors.New("the JSON path is not a chain of keys and indexes")

const jsonPathHint = `write a path such as '$.user.tags[0]', '$."odd key"' or '$.tags[-1]'; for every element, cast the array to JSON[] and UNNEST it`

// jsonFinder follows keys and indexes into JSON. A nil value is one that is not there.
type jsonFinder struct{ key, step []byte }

// member takes the last of equal keys.
func (f *jsonFinder) member(object rawjson.Value, name []byte) (found rawjson.Value) {
	if object == nil {
		return nil
	}
	for key, value := range object.Members {
		if len(key) >= len(name)+len(`""`) && bytes.Equal(key.Text(&f.key), name) {
			found = value
		}
	}
	return found
}

func countElements(array rawjson.Value) (count int64) {
	for range array.Elements {
		count++
	}
	return count
}

// jsonElement counts from 0, or back from -1.
func jsonElement(array rawjson.Value, index int64) rawjson.Value {
	if array == nil {
		return nil
	} else if index < 0 {
		index += countElements(array)
	}
	for element := range array.Elements {
		if index--; index == -1 {
			return element
		}
	}
	return nil
}

// parseIndex is strconv's, without the cost of its errors.
func parseIndex(text []byte) (int64, bool) {
	digits := bytes.TrimPrefix(text, []byte("-"))
	if len(digits) == 0 || len(digits) > 18 || len(bytes.Trim(digits, "0123456789")) > 0 {
		return 0, false
	}
	index, err := strconv.ParseInt(string(text), 10, 64)
	return index, err == nil
}

// steps follows an array of texts, each a key or an index.
func (f *jsonFinder) steps(v rawjson.Value, steps elements) rawjson.Value {
	for step := range steps.all {
		if v == nil || isNullElement(step) {
			return nil
		}
		f.step, _ = column.UnpackText(f.step[:0], step)
		if index, ok := parseIndex(f.step); ok && v[0] == '[' {
			v = jsonElement(v, index)
		} else {
			v = f.member(v, f.step)
		}
	}
	return v
}

// isJSONPath tells a path from a key, which may also begin with $.
func isJSONPath(text []byte) bool {
	return len(text) > 1 && text[0] == '$' && (text[1] == '.' || text[1] == '[')
}

// path follows one such as $.a[0], and checks all of it even if v is nil.
func (f *jsonFinder) path(v rawjson.Value, path []byte) (rawjson.Value, error) {
	path, ok := bytes.CutPrefix(bytes.TrimPrefix(path, []byte("lax ")), []byte("$"))
	for ok && len(path) > 0 {
		var step []byte
		switch quoted := len(path) > 1 && (path[1] == '"' || path[1] == '\''); {
		case quoted && (path[0] == '.' || path[0] == '['):
			opener := path[0]
			if step, path, ok = bytes.Cut(path[2:], path[1:2]); ok && opener == '[' {
				path, ok = bytes.CutPrefix(path, []byte("]"))
			}
			v, ok = f.member(v, step), ok && bytes.IndexByte(step, '\\') < 0
		case path[0] == '.':
			end := 1
			for end < len(path) && path[end] != '.' && path[end] != '[' {
				end++
			}
			step, path = path[1:end], path[end:]
			v, ok = f.member(v, step), len(step) > 0 && !bytes.ContainsAny(step, "*?(")
		default:
			opener := path[0]
			step, path, ok = bytes.Cut(path[1:], []byte("]"))
			index, isIndex := parseIndex(bytes.TrimPrefix(step, []byte("#")))
			v, ok = jsonElement(v, index), ok && isIndex && opener == '[' && (step[0] != '#' || index < 0)
		}
	}
	if !ok {
		return nil, errJSONPath
	}
	return v, nil
}
