package tablemodel

import (
	"slices"
	"strings"
)

// proposed returns the columns and the VALUES of an INSERT, and its rows.
func (m *Model) proposed() (string, []row) {
	listed := []int{a, b, c, d, e, n}
	m.random.Shuffle(len(listed), func(i, j int) { listed[i], listed[j] = listed[j], listed[i] })
	if last := listed[len(listed)-1]; !slices.Contains(m.key, last) && m.chance(50) {
		listed = listed[:len(listed)-1]
	}
	rows, texts := make([]row, m.pick(1, 1, 2, 5, 12)), []string(nil)
	for k := range rows {
		rows[k] = row{null, null, null, null, null, whole(7)}
		var values []string
		for _, i := range listed {
			if required := i == n || slices.Contains(m.key, i); m.chance(15) && (!required || m.chance(4)) {
				if values = append(values, m.pick("NULL", "DEFAULT")); values[len(values)-1] == "NULL" {
					rows[k][i] = null
				}
				continue
			}
			rows[k][i] = m.value(i)
			values = append(values, m.spell(rows[k][i]))
		}
		texts = append(texts, "("+strings.Join(values, ", ")+")")
	}
	return "(" + names(listed) + ") VALUES " + strings.Join(texts, ", "), rows
}

// selected is proposed for an INSERT of a few of the table's own rows, with other keys.
func (m *Model) selected() (string, []row) {
	from := m.value(a)
	var rows []row
	for _, r := range m.rows {
		if r[a] == from {
			r[a] = whole(19 - int(from.number/one))
			rows = append(rows, r)
		}
	}
	return "SELECT 19 - a, b, c, d, e, n FROM " + m.name + " WHERE a = " + m.spell(from), rows
}

func (m *Model) insert() statement {
	source := m.pick(m.proposed, m.proposed, m.proposed, m.proposed, m.selected)
	text, rows := source()
	s := statement{sql: "INSERT INTO " + m.name + " AS old " + text, after: slices.Clone(m.rows)}
	action := m.pick("", "NOTHING", "NOTHING", "UPDATE")
	switch {
	case m.key == nil:
	case action == "NOTHING":
		s.sql += " ON CONFLICT DO NOTHING"
	case action == "UPDATE":
		s.sql += " ON CONFLICT (" + names(m.key) + ") DO UPDATE SET n = (old.n + excluded.n) % 9, e = excluded.e WHERE old.c IS NOT NULL"
	}
	for k, r := range rows {
		same := func(other row) bool { return m.sameKey(r, other) }
		s.codes = append(s.codes, m.faults(r)...)
		switch at := slices.IndexFunc(s.after, same); {
		case at < 0:
			s.after, s.count = append(s.after, r), s.count+1
		case action == "":
			s.codes = append(s.codes, "23505")
		case action == "UPDATE" && slices.ContainsFunc(rows[:k], same):
			s.codes = append(s.codes, "21000")
		case action == "UPDATE" && !s.after[at][c].null:
			s.after[at][n].number = (s.after[at][n].number + r[n].number) % (9 * one)
			s.after[at][e], s.count = r[e], s.count+1
		}
	}
	return s
}

// assignment returns one of SET, and what makes it to a row, which returns the code of any fault.
func (m *Model) assignment() (string, func(*row) string) {
	switch m.random.IntN(6) {
	case 0:
		return "n = (n + 1) % 9", func(r *row) string {
			r[n].number = (r[n].number + one) % (9 * one)
			return ""
		}
	case 1:
		return "c = 12 / n", func(r *row) string {
			if r[n].number == 0 {
				return "22012"
			}
			r[c] = whole(int(12 * one / r[n].number))
			return ""
		}
	case 2:
		return "n = c", func(r *row) string {
			if r[n] = r[c]; max(r[n].number, -r[n].number) >= 1<<15*one {
				return "22003"
			}
			return ""
		}
	}
	i := m.pick(m.changeable()...)
	v := m.pick(null, m.value(i), m.value(i), m.value(i))
	return name(i) + " = " + m.spell(v), func(r *row) string {
		r[i] = v
		return ""
	}
}

func (m *Model) update() statement {
	set, assign := m.assignment()
	where, passes := m.where(95)
	s := statement{sql: "UPDATE " + m.name + " SET " + set + where, after: slices.Clone(m.rows)}
	for i := range s.after {
		if !passes(s.after[i]) {
			continue
		} else if code := assign(&s.after[i]); code != "" {
			s.codes = append(s.codes, code)
		}
		s.codes, s.count = append(s.codes, m.faults(s.after[i])...), s.count+1
	}
	return s
}

func (m *Model) delete() statement {
	where, passes := m.where(98)
	s := statement{sql: "DELETE FROM " + m.name + where, after: slices.DeleteFunc(slices.Clone(m.rows), passes)}
	s.count = len(m.rows) - len(s.after)
	return s
}
