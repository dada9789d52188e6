package signalling

import (
	"context"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	// holdTime is how long a frame is held for a peer that is not connected.
	holdTime = 5 * time.Second
	// heldSizeFactor limits one sender's held frames to this many times the largest message size.
	heldSizeFactor = 8
)

// heldFrame is a frame that waits for its destination to connect.
type heldFrame struct {
	frame
	expiry *time.Timer
}

// join registers a member, and sends it OPEN followed by the frames that were held for it.
func (s *Server) join(m *member, key string) error {
	if key != "peerjs" || m.token == "" {
		return fault.BadRequest.New("The URL needs key=peerjs, an id and a token")
	}
	if err := wire.CheckPeerID("id", m.id); err != nil {
		return err
	}
	if err := wire.CheckName("token", m.token); err != nil {
		return err
	}
	m.writing.Lock()
	defer m.writing.Unlock()
	waiting, err := s.add(m)
	if err != nil {
		return err
	}
	m.sendLocked(frame{Type: "OPEN"})
	for _, f := range waiting {
		m.sendLocked(f)
	}
	return nil
}

// add registers a member in place of any earlier one with its id, and returns the frames held for that id.
func (s *Server) add(m *member) (waiting []frame, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.members[m.id]
	if err := s.checkAdmissionLocked(m, earlier); err != nil {
		return nil, err
	}
	if earlier != nil { // The peer has reconnected before we noticed that its old socket was dead.
		go earlier.conn.CloseNow() //nolint:errcheck // The old socket's read loop sees the close.
	}
	s.members[m.id] = m
	for _, sender := range s.members {
		waiting = append(waiting, sender.takeHeldLocked(m.id)...)
	}
	return waiting, nil
}

// checkAdmissionLocked decides whether m may join. earlier is the member that has its id now, or nil.
func (s *Server) checkAdmissionLocked(m, earlier *member) error {
	if m.own {
		return nil
	}
	wrongToken := earlier != nil && subtle.ConstantTimeCompare([]byte(earlier.token), []byte(m.token)) != 1
	if m.id == s.settings.PeerID || wrongToken {
		return fault.ClientTaken.New("ID is taken")
	}
	if earlier == nil && len(s.members) >= s.settings.Peers {
		return fault.TooMany.New("There are %d peers already (TABWIRE_MAX_PEERS)", len(s.members))
	}
	return nil
}

func (s *Server) leave(m *member) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.members[m.id] == m {
		delete(s.members, m.id)
	}
	for _, held := range m.held {
		held.expiry.Stop()
	}
	m.held = nil
}

// relayFrom forwards a member's frames until it leaves, its socket fails, or it breaks a limit.
func (s *Server) relayFrom(ctx context.Context, m *member) error {
	for {
		f, err := m.read(ctx, s.settings.SignalMessage)
		if err != nil {
			return err
		}
		if f.Type == "LEAVE" && f.Dst == "" {
			return nil
		}
		if !slices.Contains([]string{"OFFER", "ANSWER", "CANDIDATE", "LEAVE"}, f.Type) {
			continue // This is a heartbeat, or a type that only the server may send.
		}
		f.Src = m.id
		to, err := s.findOrHold(m, f)
		if err != nil {
			return err
		}
		if to != nil {
			to.send(f)
		}
	}
}

// findOrHold returns the member that a frame is for. If that member is not connected, it holds the frame and
// returns nil. Held frames count against the sender's limits, so that nobody can fill another peer's queue.
func (s *Server) findOrHold(from *member, f frame) (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if to := s.members[f.Dst]; to != nil || f.Type == "LEAVE" {
		return to, nil
	}
	if err := s.checkHoldLimits(from, f); err != nil {
		// Drop the frame rather than disconnect the runner's own peer. Otherwise anyone could force that by
		// dialling it and hanging up.
		if from.own {
			return nil, nil
		}
		return nil, err
	}
	expiry := time.AfterFunc(holdTime, func() { s.expire(from, f.Dst) })
	from.held = append(from.held, &heldFrame{frame: f, expiry: expiry})
	return nil, nil
}

func (s *Server) checkHoldLimits(from *member, f frame) error {
	if len(from.held) >= s.settings.SignalQueue {
		return fault.TooMany.New("%d messages wait for absent peers already (TABWIRE_MAX_SIGNAL_QUEUE)",
			len(from.held))
	}
	size := len(f.Dst) + len(f.Payload)
	for _, held := range from.held {
		size += len(held.Dst) + len(held.Payload)
	}
	if limit := heldSizeFactor * s.settings.SignalMessage; size > int(limit) {
		return fault.TooMany.New("Over %s would wait for absent peers (%d times TABWIRE_MAX_SIGNAL_MESSAGE)",
			limit, heldSizeFactor)
	}
	return nil
}

// expire drops the frames that a member sent to an absent peer, and tells the member.
func (s *Server) expire(from *member, absent string) {
	s.mu.Lock()
	dropped := from.takeHeldLocked(absent)
	s.mu.Unlock()
	if len(dropped) > 0 {
		from.send(frame{Type: "EXPIRE", Src: absent, Dst: from.id})
	}
}

// takeHeldLocked removes and returns the frames that m sent to dst. The caller holds Server.mu.
func (m *member) takeHeldLocked(dst string) []frame {
	var taken []frame
	var kept []*heldFrame
	for _, held := range m.held {
		if held.Dst != dst {
			kept = append(kept, held)
			continue
		}
		held.expiry.Stop()
		taken = append(taken, held.frame)
	}
	m.held = kept
	return taken
}
