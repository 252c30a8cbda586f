package expr

import (
	"errors"
	"unicode/utf8"

	"github.com/weirstream/weir/flowengine/column"
	"github.com/weirstream/weir/internal/rawjson"
)

var errNullKey = errors.New("the key of a JSON object is NULL")

func jsonFunctions() []function {
	byKey := func(result jsonResult, alwaysPath bool) []form {
		return []form{takes(result.byKey(alwaysPath), someJSON, aText), takes(result.byIndex, someJSON, anInteger)}
	}
	bySteps := func(operator string) []form {
		return []form{takes(func(b *binder, args []*Expr) *Expr { return b.call(operator, args[0], b.call("array", args[1:]...)) }, someJSON, aText).orMore()}
	}
	return []function{
		{
			name: "->", usage: "j -> key",
			summary: "As JSON, the member with a key, the element at an index from 0 or back from -1, or what is at a path such as `'$.a[0].b'`; NULL if there is none. A VARCHAR is read as JSON.",
			forms:   byKey(asJSON, false),
		},
		{name: "->>", usage: "j ->> key", summary: "The same as text: a string loses its quotes, and `null` is NULL.", forms: byKey(asText, false)},
		{name: "#>", usage: "j #> '{a,0}'", summary: "`->` for each of an array of keys and indexes.", forms: []form{takes(asJSON.bySteps, someJSON, someTexts)}},
		{name: "#>>", usage: "j #>> '{a,0}'", summary: "The same as text.", forms: []form{takes(asText.bySteps, someJSON, someTexts)}},
		{name: "json_extract_path", aliases: []string{"jsonb_extract_path"}, usage: "json_extract_path(j, key, …)", summary: "`#>`.", forms: bySteps("#>")},
		{name: "json_extract_path_text", aliases: []string{"jsonb_extract_path_text"}, usage: "json_extract_path_text(j, key, …)", summary: "`#>>`.", forms: bySteps("#>>")},
		{name: "json_extract", aliases: []string{"json_query"}, usage: "json_extract(j, path)", summary: "`->`, where any text that begins with `$` is a path.", forms: byKey(asJSON, true)},
		{name: "json_extract_string", usage: "json_extract_string(j, path)", summary: "The same as text.", forms: byKey(asText, true)},
		{name: "json_value", usage: "JSON_VALUE(j, path [RETURNING type])", summary: "The same, but NULL for an object or an array.", forms: byKey(asScalar, true)},
		{
			name: "json_exists", usage: "json_exists(j, path)", summary: "Whether there is anything at a path, if only `null`.",
			forms: []form{takes(bindJSONExists, someJSON, aText)},
		},
		{
			name: "json_typeof", aliases: []string{"jsonb_typeof"}, usage: "json_typeof(j)", summary: "`object`, `array`, `string`, `number`, `boolean` or `null`.",
			forms: []form{takes(eachText(appendJSONType).gives(textType), someJSON)},
		},
		{
			name: "json_array_length", aliases: []string{"jsonb_array_length"}, usage: "json_array_length(j)", summary: "The number of elements. It fails if j is not an array.",
			forms: []form{takes(try(jsonArrayLength).gives(intType), someJSON)},
		},
		{
			name: "json_keys", usage: "json_keys(j)", summary: "An array of an object's keys, which is empty for any other value.",
			forms: []form{takes(eachText(appendJSONKeys).gives(textsType), someJSON)},
		},
		{
			name: "json_valid", usage: "s IS [NOT] JSON", summary: "Whether a text is JSON; `json_valid(s)` is the same.",
			forms: []form{takes(each(isValidJSON).gives(boolType), someJSONText)},
		},
		{
			name: "to_json", aliases: []string{"to_jsonb", "row_to_json", "array_to_json"}, usage: "to_json(a)", summary: "A value as a sink would write it. A text becomes a string.",
			forms: []form{takes(eachText(func(dst []byte, r row) []byte { return r.appendJSON(dst, 0) }).gives(jsonType), anything)},
		},
		{
			name: "json_build_object", aliases: []string{"json_object", "jsonb_build_object"}, usage: "json_build_object(key, a, …)",
			summary: "An object; `JSON_OBJECT(key VALUE a, …)` is the same.", forms: []form{takes(bindJSONObject, anything).orOneFewer().orMore()},
		},
		{
			name: "json_build_array", aliases: []string{"jsonb_build_array"}, usage: "json_build_array(a, …)", summary: "A JSON array of values of any types.",
			forms: []form{takes(eachText(appendJSONArray).readingNulls().gives(jsonType), anything).orOneFewer().orMore()},
		},
	}
}

var someJSONText = param{name: "VARCHAR", accepts: someJSON.accepts, to: textType}

// jsonResult is the form in which a function gives the part of JSON that it has found.
type jsonResult uint8

const (
	asJSON jsonResult = iota
	asText
	asScalar
)

func (result jsonResult) apply(safe bool, args []*Expr, find func(*jsonFinder, row) (rawjson.Value, error)) *Expr {
	k := tryText(func(dst []byte, r row) ([]byte, error) {
		switch v, err := find(memory[jsonFinder](r.n), r); {
		case err != nil:
			return nil, err
		case v == nil, result != asJSON && v.IsNull(), result == asScalar && (v[0] == '{' || v[0] == '['):
			r.setNull()
			return dst, nil
		case result == asJSON:
			return append(dst, v...), nil
		default:
			return append(dst, v.Text(&r.n.scratch)...), nil
		}
	}).safeIf(safe)
	if result == asJSON {
		return k.apply(jsonType, args...)
	}
	return k.apply(textType, args...)
}

func (result jsonResult) byKey(dollarIsPath bool) rule {
	find := func(f *jsonFinder, v rawjson.Value, key []byte) (rawjson.Value, error) {
		if isJSONPath(key) || dollarIsPath && (hasPrefixFold(key, "$") || hasPrefixFold(key, "lax $") || hasPrefixFold(key, "strict $")) {
			return f.path(v, key)
		}
		return f.member(v, key), nil
	}
	return func(b *binder, args []*Expr) *Expr {
		if key := args[1]; key.isKnown() {
			if _, err := find(new(jsonFinder), nil, key.value.Text(0)); err != nil {
				return b.fail(err.Error(), jsonPathHint)
			}
		}
		return result.apply(args[1].isKnown(), args, func(f *jsonFinder, r row) (rawjson.Value, error) { return find(f, r.text(0), r.text(1)) })
	}
}

func (result jsonResult) byIndex(_ *binder, args []*Expr) *Expr {
	return result.apply(true, args, func(_ *jsonFinder, r row) (rawjson.Value, error) { return jsonElement(r.text(0), r.int(1)), nil })
}

func (result jsonResult) bySteps(_ *binder, args []*Expr) *Expr {
	return result.apply(true, args, func(f *jsonFinder, r row) (rawjson.Value, error) { return f.steps(r.text(0), r.elements(1)), nil })
}

func bindJSONExists(b *binder, args []*Expr) *Expr {
	absent := b.call("is null", b.call("json_extract", args...))
	return each(func(r row) int64 { return 1 - r.int(0) }).apply(boolType, absent, args[0], args[1])
}

var jsonTypes = [utf8.RuneSelf]string{'{': "object", '[': "array", '"': "string", 't': "boolean", 'f': "boolean", 'n': "null"}

func appendJSONType(dst []byte, r row) []byte {
	if name := jsonTypes[r.text(0)[0]]; name != "" {
		return append(dst, name...)
	}
	return append(dst, "number"...)
}

func jsonArrayLength(r row) (int64, error) {
	if r.text(0)[0] != '[' {
		return 0, column.ErrNotJSONArray
	}
	return countElements(r.text(0)), nil
}

func appendJSONKeys(dst []byte, r row) []byte {
	for key := range rawjson.Value(r.text(0)).Members {
		dst = column.PackText(dst, key.Text(&r.n.scratch))
	}
	return dst
}

func isValidJSON(r row) int64 {
	var err error
	r.n.scratch, err = rawjson.AppendChecked(r.n.scratch[:0], r.text(0))
	return bit(err == nil)
}

func (r row) appendJSON(dst []byte, arg int) []byte {
	from := r.n.args[arg]
	return from.out.AppendJSON(dst, r.i&from.mask)
}

func appendJSONArray(dst []byte, r row) []byte {
	dst = append(dst, '[')
	for i := range r.n.args {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = r.appendJSON(dst, i)
	}
	return append(dst, ']')
}

func bindJSONObject(b *binder, args []*Expr) *Expr {
	if len(args)%2 != 0 {
		return b.fail("the last key of this object has no value", "write keys and values in turn, as in json_build_object('a', 1)")
	}
	safe := true
	for i := 0; i < len(args); i += 2 {
		args[i], safe = b.cast(args[i], textType), safe && args[i].isKnown()
	}
	return tryText(func(dst []byte, r row) ([]byte, error) {
		dst = append(dst, '{')
		for i := 0; r.has(i); i += 2 {
			if r.isNull(i) {
				return nil, errNullKey
			} else if i > 0 {
				dst = append(dst, ',')
			}
			dst = r.appendJSON(append(r.appendJSON(dst, i), ':'), i+1)
		}
		return append(dst, '}'), nil
	}).readingNulls().safeIf(safe).apply(jsonType, args...)
}
