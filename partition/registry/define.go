package registry

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// By default etcd takes 128 operations and 1.5 MiB in a request.
const (
	maxOperations   = 120
	maxRequestBytes = 1 << 20
)

// A script that one request cannot hold is first written below scriptPrefix, a numbered key for each
// change. One transaction then sets scriptKey to decided, and from there any leader can finish it.
// Each write is conditional on scriptKey's revision, so none that is late takes effect.
const (
	scriptKey    = "/weir/script"
	scriptPrefix = scriptKey + "/"
	decided      = "decided"
)

// rememberedScripts is far more than can change the catalog while one call is retried.
const rememberedScripts = 256

// digest makes a script's id short and plain.
func digest(id string) string { return strconv.FormatUint(xxhash.Sum64String(id), 36) }

// Ran reports whether the script with an id has changed the catalog of late.
func (v *View) Ran(script string) bool { return slices.Contains(v.scripts, digest(script)) }

// Define changes the catalog of a view, for the script with an id: it drops some names, which must be in an order
// that leaves nothing in use, and then stores some definitions. After a failure it has changed nothing, or else
// FinishDefining does the rest. Calls to the two must not overlap.
func (t *Term) Define(ctx context.Context, v *View, script string, drop []string, put []Definition) error {
	var ops []clientv3.Op
	for _, name := range drop {
		ops = append(ops, clientv3.OpDelete(tablePrefix+strings.ToLower(name)))
	}
	for _, d := range put {
		value := encode(d)
		if len(value) > maxRequestBytes {
			return fmt.Errorf("the definition of %s takes %d bytes in etcd, and the limit is %d MiB: nothing was changed", d.Name, len(value), maxRequestBytes>>20)
		}
		ops = append(ops, clientv3.OpPut(tablePrefix+strings.ToLower(d.Name), value))
	}
	if v.Catalog == 0 {
		if err := t.AbandonRestore(ctx); err != nil {
			return err
		}
	}
	scripts := append(slices.Clone(v.scripts[max(len(v.scripts)+1-rememberedScripts, 0):]), digest(script))
	ran, current := clientv3.OpPut(catalogKey, strings.Join(scripts, " ")), unchangedSince(catalogKey, v.Catalog)
	if all, rest := firstRequest(ops); len(ops) == 0 {
		return nil
	} else if len(rest) == 0 {
		_, err := t.write(ctx, append(all, ran), current, unchangedSince(scriptKey, 0))
		return err
	}
	began, err := t.stage(ctx, ops)
	if err == nil {
		_, err = t.write(ctx, []clientv3.Op{ran, clientv3.OpPut(scriptKey, decided)}, current, unchangedSince(scriptKey, began))
	}
	if err != nil {
		return err
	}
	return t.FinishDefining(ctx)
}

// stage writes a script's changes aside, and returns the revision of scriptKey. A delete has no value.
func (t *Term) stage(ctx context.Context, ops []clientv3.Op) (began int64, err error) {
	staged := make([]clientv3.Op, len(ops))
	for i, op := range ops {
		staged[i] = clientv3.OpPut(fmt.Sprintf("%s%08d%s", scriptPrefix, i, op.KeyBytes()), string(op.ValueBytes()))
	}
	began, err = t.write(ctx, []clientv3.Op{clientv3.OpPut(scriptKey, "")}, unchangedSince(scriptKey, 0))
	for err == nil && len(staged) > 0 {
		var some []clientv3.Op
		some, staged = firstRequest(staged)
		_, err = t.write(ctx, some, unchangedSince(scriptKey, began))
	}
	return began, err
}

// FinishDefining makes the rest of the changes of a Define that was cut off, or discards them if it had made none.
func (t *Term) FinishDefining(ctx context.Context) error {
	response, err := t.registry.get(ctx, scriptKey)
	if err != nil || len(response.Kvs) == 0 {
		return err
	}
	revision := response.Kvs[0].ModRevision
	var keys []string
	var ops []clientv3.Op
	if string(response.Kvs[0].Value) == decided {
		err = t.registry.each(ctx, scriptPrefix, response.Header.Revision, func(staged string, value []byte) error {
			key := strings.TrimLeft(staged, "0123456789")
			if keys, ops = append(keys, scriptPrefix+staged), append(ops, clientv3.OpPut(key, string(value))); len(value) == 0 {
				ops[len(ops)-1] = clientv3.OpDelete(key)
			}
			return nil
		})
	}
	for err == nil && len(ops) > 0 {
		some, rest := firstRequest(ops)
		done := clientv3.OpDelete(scriptPrefix, clientv3.WithRange(keys[len(keys)-len(rest)-1]+"\x00"))
		some = append(some, done, clientv3.OpPut(scriptKey, decided), clientv3.OpPut(catalogKey, "", clientv3.WithIgnoreValue()))
		revision, err = t.write(ctx, some, unchangedSince(scriptKey, revision))
		ops = rest
	}
	if err == nil {
		_, err = t.write(ctx, []clientv3.Op{clientv3.OpDelete(scriptKey, clientv3.WithPrefix())}, unchangedSince(scriptKey, revision))
	}
	return err
}

// firstRequest returns the operations that fit in one. A put takes the place of a
// delete of its key, since a transaction may not name a key twice.
func firstRequest(ops []clientv3.Op) (some, rest []clientv3.Op) {
	size, index := 0, map[string]int{}
	for i, op := range ops {
		if size += len(op.KeyBytes()) + len(op.ValueBytes()); i > 0 && (size > maxRequestBytes || i == maxOperations) {
			return some, ops[i:]
		}
		if earlier, ok := index[string(op.KeyBytes())]; ok {
			some[earlier] = op
		} else {
			index[string(op.KeyBytes())], some = len(some), append(some, op)
		}
	}
	return some, nil
}
