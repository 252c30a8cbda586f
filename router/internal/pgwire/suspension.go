package pgwire

// suspension runs a portal whose client takes a few rows at a time. The statement has a
// goroutine, which takes turns with the connection's, and is held between two rows.
type suspension struct {
	*task
	// sent counts the rows of this turn, which ends at limit, unless that is 0.
	sent, limit int64
	// resume gives the statement its turn, and is closed if there will be no more.
	resume chan struct{}
	paused chan struct{}
	// ended is closed once err is set.
	ended chan struct{}
	err   error
}

// advance runs the portal for some more rows, and reports whether it stopped short of its end.
func (p *portal) advance(limit int64) (suspended bool, err error) {
	s, first := p.suspension, p.suspension == nil
	if first {
		s = &suspension{task: p.newTask(), resume: make(chan struct{}), paused: make(chan struct{}), ended: make(chan struct{})}
		p.suspension = s
	}
	s.sent, s.limit = 0, limit
	if p.running.Store(s.task); first {
		go func() {
			defer close(s.ended)
			s.err = p.statement.Run(s.ctx, p.args, &p.output)
		}()
	} else {
		s.resume <- struct{}{}
	}
	select {
	case <-s.paused:
		return true, nil
	case <-s.ended:
		s.cancel(nil)
		p.suspension = nil
		return false, s.err
	}
}

// count is called after each row.
func (s *suspension) count() error {
	if s.sent++; s.sent != s.limit {
		return nil
	}
	s.paused <- struct{}{}
	if _, more := <-s.resume; !more {
		return errCanceled
	}
	return nil
}

// abandon ends the portal's statement, if that is suspended.
func (p *portal) abandon() {
	if s := p.suspension; s != nil {
		s.cancel(errCanceled)
		close(s.resume)
		<-s.ended
	}
}
