package queue

import "github.com/tabwire/tabwire/shared/base/wire"

// noteEnd reports an outcome.
func (q *Queue) noteEnd(state wire.CommandState) {
	if q.onEnd != nil {
		q.onEnd(state)
	}
}

// noteUnanswered notes a command that ended during a wait, with no result. [Queue.Finish] notes those that have one.
func (c *Call) noteUnanswered(before wire.CommandState) {
	if !before.Ended() && c.State.Ended() && len(c.Result) == 0 {
		c.queue.noteEnd(c.State)
	}
}
