package flowengine

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"reflect"
	"slices"

	"github.com/weirstream/weir/flowengine/extension"
	"github.com/weirstream/weir/flowengine/runs"
	"github.com/weirstream/weir/internal/gojson"
)

// take is a run's turn on a cluster.
//
// One bad row must not cost its key all that the run holds. So if rows fail together, each half
// is tried by itself from the run as it was saved, until the row that fails can be set aside.
func (f *Flow[In, Out]) take(ctx context.Context, t extension.Turn) extension.Outcome {
	together, commands := f.visit(ctx, t), t.Commands
	switch {
	case together.Err == nil || t.Run != runs.FedRun || ctx.Err() != nil:
		return together
	case len(commands) > 1:
		half := len(commands) / 2
		t.Commands = commands[:half]
		first := f.take(ctx, t)
		if t.Saved, t.Commands = first.Saved, commands[half:]; first.Err != nil {
			first.Untried += len(t.Commands)
			return first
		}
		return first.Then(f.take(ctx, t))
	case commands[0].Action == runs.Feed:
		refused := extension.Outcome{Refused: []extension.Refusal{{Command: commands[0], Reason: together.Err.Error()}}}
		t.Commands = nil
		return refused.Then(f.visit(ctx, t))
	default:
		return together
	}
}

// visit loads a run into a session of its own, carries out commands, and saves it once it is at rest.
func (f *Flow[In, Out]) visit(ctx context.Context, t extension.Turn) extension.Outcome {
	v := &visit{session: f.engine.open(ctx)}
	defer v.stop(context.Canceled)
	v.hosted, v.key, v.id = true, t.Key, t.Run
	spell := func(result Out) ([]byte, error) { return json.Marshal(&result, gojson.Exact) }
	if !gojson.IsRow(reflect.TypeFor[Out]()) {
		spell = func(result Out) ([]byte, error) { return json.Marshal(&gojson.Cell[Out]{Value: result}, gojson.Exact) }
	}
	f.collect(v.session, func(results []Out) {
		if err := guard(func() error {
			for _, result := range results {
				line, err := spell(result)
				if err != nil {
					return err
				}
				if v.Rows = append(append(v.Rows, line...), '\n'); len(v.Rows) > extension.MaxTurnRows {
					return fmt.Errorf("there are more than %d MiB of them at once: offer less at a time", extension.MaxTurnRows>>20)
				}
			}
			return nil
		}); err != nil {
			v.stop(fmt.Errorf("its results cannot be stored: %w", err))
		}
	})
	if err := guard(func() error { return v.run(t) }); err != nil {
		return extension.Outcome{Err: err}
	}
	return v.Outcome
}

// visit is a session that stands for a saved run, for one turn.
type visit struct {
	*session
	extension.Outcome
	waiting []savedResume
}

func (v *visit) run(t extension.Turn) error {
	if err := v.load(t.Saved); err != nil {
		return err
	}
	for _, c := range t.Commands {
		if err := v.carryOut(c); err != nil {
			return err
		}
	}
	return v.save()
}

func (v *visit) carryOut(c runs.Command) error {
	switch c.Action {
	case runs.Offer, runs.Add, runs.Feed:
		if err := v.offer(c); err != nil {
			return err
		}
	case runs.Resume:
		v.resume(c)
	case runs.Expire:
		v.expire()
	}
	if c.Action == runs.Offer || c.Action == runs.Complete {
		v.complete()
	}
	return v.applyResumes()
}

func (v *visit) offer(c runs.Command) (err error) {
	s := v.engine.steps[0]
	if c.Step != "" {
		if s, err = v.engine.step(c.Step); err != nil {
			return err
		}
	}
	offer, err := s.port.decode(c)
	switch {
	case c.Action != runs.Feed:
		// A run that rows feed comes and goes with what it holds, so it has no empty end to give a result for.
		v.root.enter(s)
	case err != nil:
		v.refuse(c, err)
		return nil
	}
	if err != nil {
		return err
	}
	return offer(v.session)
}

func (v *visit) refuse(c runs.Command, err error) {
	v.Refused = append(v.Refused, extension.Refusal{Command: c, Reason: err.Error()})
}

// resume adds one to those that wait, unless it cannot be carried out.
func (v *visit) resume(c runs.Command) {
	r := savedResume{c.Step, c.Record, c.Payload}
	if _, err := v.engine.decodeResume(r); err != nil {
		v.refuse(c, err)
	} else {
		v.waiting = append(v.waiting, r)
	}
}

func (e *engine) decodeResume(r savedResume) (resume func(*session) int, err error) {
	s, err := e.block(r.Block)
	if err != nil {
		return nil, err
	}
	return s.gate.decode(r.Value, r.Record)
}

// applyResumes tries those that wait, each on the run at rest, until none releases anything.
func (v *visit) applyResumes() error {
	for i := 0; i < len(v.waiting); i++ {
		resume, err := v.engine.decodeResume(v.waiting[i])
		if err := cmp.Or(err, v.settle(context.Background())); err != nil {
			return err
		}
		if resume(v.session) > 0 {
			v.waiting, i = slices.Delete(v.waiting, i, i+1), -1
		}
	}
	return nil
}

// alone calls a function in a wave that has the session to itself, unless that has ended.
func (s *session) alone(do func() error) error {
	s.send(func(w *wave) {
		if w.awaitAll() {
			if err := guard(do); err != nil {
				s.stop(err)
			}
		}
	})
	return s.settle(context.Background())
}

func (v *visit) load(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	saved, err := decodeSaved[savedRun](data)
	if err == nil && saved.Version != savedVersion {
		err = fmt.Errorf("it is saved in format version %d, and this Weir reads version %d", saved.Version, savedVersion)
	}
	if err == nil {
		err = v.alone(func() error { return v.root.load(saved.savedScope) })
	}
	v.waiting = saved.Waiting
	v.parkings.Store(saved.Parkings)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.completed = saved.Completed
	return err
}

func (v *visit) save() error {
	if err := v.settle(context.Background()); err != nil {
		return err
	}
	return v.alone(func() (err error) {
		if v.root.empty() && len(v.waiting) == 0 && v.id == runs.FedRun {
			return nil
		}
		saved := savedRun{Version: savedVersion, Completed: v.completed, Parkings: v.parkings.Load(), Waiting: v.waiting}
		if saved.savedScope, err = v.root.save(); err == nil {
			v.Saved, err = encode(saved)
		}
		if err == nil && len(v.Saved) > extension.MaxSaved {
			err = fmt.Errorf("it takes %d MiB, and one run may take %d: spread it over more keys", len(v.Saved)>>20, extension.MaxSaved>>20)
		}
		if err != nil {
			return fmt.Errorf("what the run holds cannot be saved: %w", err)
		}
		v.Parked, v.Due = map[string]int{}, v.root.due()
		v.root.countParked(v.Parked)
		return nil
	})
}

// fits says why a saved run cannot be loaded whole, if it cannot. It calls none of the flow's steps.
func (e *engine) fits(saved []byte) error {
	v := &visit{session: e.open(context.Background())}
	defer v.stop(context.Canceled)
	v.hosted = true
	if err := v.load(saved); err != nil {
		return err
	}
	for _, r := range v.waiting {
		if _, err := e.decodeResume(r); err != nil {
			return fmt.Errorf("a resume is waiting, and %w", err)
		}
	}
	return nil
}
