package flowengine

import (
	"container/list"
	"encoding/json/jsontext"
	"errors"
	"reflect"
	"time"
)

// aggregator is a window, a key and an aggregate: the one step that they make together.
type aggregator[K comparable, T, A any] struct {
	step *step
	cut  cut[T]
	key  func(T) K
	// within says that the key splits each window, rather than having its own.
	within bool
	accumulator[T, A]
	// emit turns sums into results, and passes them on.
	emit push[sum[K, A]]
}

// sum is what a window has made of one key's records.
type sum[K comparable, A any] struct {
	Key   K `json:"key"`
	Value A `json:"value"`
	// none stands for the sum of an empty session.
	none bool
}

func aggregate[In any, K comparable, T, A, R any](g Grouped[In, K, T], a accumulator[T, A], result func(K, A) R) Steps[In, R] {
	return then(g.steps, a.kind, func(b *builder, s *step, out *link[R]) push[T] {
		b.needs(s, a.given && g.key != nil)
		if g.cut.fault != "" {
			b.refuse(s, "%s", g.cut.fault)
		} else if g.cut.after > 0 && s.region.fork != nil {
			b.refuse(s, "a fork sees one record at a time, so a TimeWindow in it would never fill: put it after the Join")
		}
		x := &aggregator[K, T, A]{step: s, cut: g.cut, key: g.key, within: g.within, accumulator: a}
		x.emit = transform(s, out, func(w *wave, sums []sum[K, A], results *[]R) {
			w.each(s, len(sums), func(i int) error {
				if sums[i].none {
					sums[i].Value = a.none()
				}
				*results = append(*results, result(sums[i].Key, sums[i].Value))
				return nil
			})
		})
		s.key = reflect.TypeFor[K]()
		stored := []reflect.Type{s.key, reflect.TypeFor[A]()}
		if g.cut.closes != nil {
			stored = append(stored, reflect.TypeFor[T]())
		}
		s.holds(func(*scope) holding { return &windows[K, T, A]{aggregator: x} }, stored...)
		// In a fork, the scope is one wave's alone.
		s.ordered, s.seeded, b.counted = true, a.none != nil && !g.keyed && !g.cut.windowed(), true
		return func(w *wave, batch []T) { w.scope.of(s).(*windows[K, T, A]).process(w, batch) }
	})
}

// windows is the holding of an aggregator: its open windows.
type windows[K comparable, T, A any] struct {
	*aggregator[K, T, A]
	byKey map[K]*window[K, T, A]
	// open has them in the order in which they opened.
	open list.List
	// latest is the one that the last record went to.
	latest *window[K, T, A]
}

// window is an open one. Its exported fields are stored.
type window[K comparable, T, A any] struct {
	trail
	Key   K         `json:"key"`
	Count int       `json:"count"`
	Due   time.Time `json:"due,omitzero"`
	// Records are kept only for a predicate.
	Records []T         `json:"records,omitempty"`
	Sums    []sum[K, A] `json:"sums"`

	// places has each key's index in Sums, if the key splits the window.
	places map[K]int
	listed *list.Element
}

var errNaN = errors.New("the key is NaN, which equals no key")

func (h *windows[K, T, A]) process(w *wave, batch []T) {
	var closed []sum[K, A]
	var due time.Time
	if h.cut.after > 0 {
		now := time.Now()
		for win := h.dueBy(now); win != nil; win = h.dueBy(now) {
			closed = append(closed, h.remove(win)...)
		}
		due = now.Add(h.cut.after)
	}
	if !w.each(h.step, len(batch), func(i int) error {
		win, full, err := h.take(w, batch[i], due)
		if full {
			closed = append(closed, h.remove(win)...)
		}
		return err
	}) {
		return
	}
	w.session.remind(h.due())
	h.emit(w, closed)
}

// take adds a record to its window. All the user's functions come before any change, since they may panic.
func (h *windows[K, T, A]) take(w *wave, record T, due time.Time) (win *window[K, T, A], full bool, err error) {
	key := h.key(record)
	if same := key; key != same {
		return nil, false, errNaN
	}
	outer := key
	if h.within {
		outer = *new(K)
	}
	if win = h.latest; win == nil || win.Key != outer {
		if win = h.byKey[outer]; win == nil {
			win = &window[K, T, A]{trail: w.trailOf(h.step, w.calls.number), Key: outer, Due: due}
		}
	}
	records := win.Records
	if full = h.cut.count > 0 && win.Count+1 >= h.cut.count; h.cut.closes != nil {
		records = append(records, record)
		full = h.cut.closes(records)
	}
	place, known := 0, len(win.Sums) > 0
	if h.within {
		place, known = win.places[key]
	}
	if known {
		win.Sums[place].Value = h.add(win.Sums[place].Value, record)
	} else {
		h.addSum(win, sum[K, A]{Key: key, Value: h.first(record)})
	}
	if win.listed == nil {
		h.list(win)
	}
	win.Count, win.Records, win.Turns, h.latest = win.Count+1, records, w.Turns, win
	return win, full, nil
}

func (h *windows[K, T, A]) addSum(win *window[K, T, A], s sum[K, A]) {
	if h.within {
		if win.places == nil {
			win.places = map[K]int{}
		}
		win.places[s.Key] = len(win.Sums)
	}
	win.Sums = append(win.Sums, s)
}

func (h *windows[K, T, A]) list(win *window[K, T, A]) {
	if h.byKey == nil {
		h.byKey = map[K]*window[K, T, A]{}
	}
	h.byKey[win.Key], win.listed = win, h.open.PushBack(win)
}

func (h *windows[K, T, A]) remove(win *window[K, T, A]) []sum[K, A] {
	delete(h.byKey, win.Key)
	h.open.Remove(win.listed)
	h.latest = nil
	return win.Sums
}

func (h *windows[K, T, A]) oldest() *window[K, T, A] {
	if first := h.open.Front(); first != nil {
		return first.Value.(*window[K, T, A])
	}
	return nil
}

func (h *windows[K, T, A]) dueBy(now time.Time) *window[K, T, A] {
	if due := h.due(); !due.IsZero() && !due.After(now) {
		return h.oldest()
	}
	return nil
}

func (h *windows[K, T, A]) len() int { return h.open.Len() }

func (h *windows[K, T, A]) due() time.Time {
	if h.len() == 0 {
		return time.Time{}
	}
	return h.oldest().Due
}

func (h *windows[K, T, A]) expire(w *wave, now time.Time) {
	for win := h.dueBy(now); win != nil && !w.stopped(); win = h.dueBy(now) {
		w.follow(win.trail)
		h.emit(w, h.remove(win))
	}
}

// close gives the sums of all windows in the order in which those opened, and in batches.
func (h *windows[K, T, A]) close(w *wave) {
	var closed []sum[K, A]
	t := trail{Origin: mix(w.Origin, h.step.salt)}
	if h.len() == 0 {
		closed = append(closed, sum[K, A]{none: true})
	}
	for win := range listed[*window[K, T, A]](&h.open) {
		closed, t = append(closed, h.remove(win)...), win.trail
	}
	w.follow(t)
	h.emit(w, closed)
}

func (*windows[K, T, A]) free()                      {}
func (*windows[K, T, A]) countParked(map[string]int) {}

func (h *windows[K, T, A]) save() (jsontext.Value, error) {
	all := make([]*window[K, T, A], 0, h.len())
	for win := range listed[*window[K, T, A]](&h.open) {
		all = append(all, win)
	}
	return encode(all)
}

func (h *windows[K, T, A]) load(value jsontext.Value) error {
	all, err := decodeSaved[[]*window[K, T, A]](value)
	for _, win := range all {
		sums := win.Sums
		win.Sums = nil
		for _, s := range sums {
			if h.within && win.Key != *new(K) || !h.within && s.Key != win.Key {
				return errors.New("its KeyBy has moved to the other side of its window")
			}
			h.addSum(win, s)
		}
		if h.cut.after > 0 && win.Due.IsZero() {
			win.Due = time.Now()
		}
		h.list(win)
	}
	return err
}
