package signalling

import (
	"cmp"
	"context"
	"crypto/subtle"
	"slices"
	"time"

	"github.com/tabwire/tabwire/shared/base/fault"
	"github.com/tabwire/tabwire/shared/base/wire"
)

const (
	// holdTime is how long a frame waits for a peer that is not here.
	holdTime = 5 * time.Second
	// heldLargestMax bounds the bytes of one sender's waiting frames, to as many of the largest size.
	heldLargestMax = 8
)

type heldFrame struct {
	frame
	expiry *time.Timer
}

// join gives a member its id, and then the frames that waited for it.
func (s *Server) join(m *member, key string) error {
	if key != "peerjs" || m.token == "" {
		return fault.BadRequest.New("The URL needs key=peerjs, an id and a token")
	}
	if err := cmp.Or(wire.CheckPeerID("id", m.id), wire.CheckName("token", m.token)); err != nil {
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

func (s *Server) add(m *member) (waiting []frame, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.members[m.id]
	switch {
	case m.own:
	case m.id == s.settings.PeerID, earlier != nil && subtle.ConstantTimeCompare([]byte(earlier.token), []byte(m.token)) != 1:
		return nil, fault.ClientTaken.New("ID is taken")
	case earlier == nil && len(s.members) >= s.settings.Peers:
		return nil, fault.TooMany.New("There are %d peers already (TABWIRE_MAX_PEERS)", len(s.members))
	}
	if earlier != nil { // The peer knows that this socket is dead, before we do.
		go earlier.conn.CloseNow() //nolint:errcheck // Its reader finds out.
	}
	s.members[m.id] = m
	for _, sender := range s.members {
		waiting = append(waiting, sender.releaseLocked(m.id)...)
	}
	return waiting, nil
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

// relayFrom passes on a member's frames until it leaves, or must.
func (s *Server) relayFrom(ctx context.Context, m *member) error {
	for {
		f, err := m.read(ctx, s.settings.SignalMessage)
		if err != nil || (f.Type == "LEAVE" && f.Dst == "") {
			return err
		}
		if !slices.Contains([]string{"OFFER", "ANSWER", "CANDIDATE", "LEAVE"}, f.Type) {
			continue // A heartbeat, or what only the server may say.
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

// findOrHold returns the member that a frame is for. If there is none, the
// frame waits at its sender's cost, so that nobody can fill another's queue.
func (s *Server) findOrHold(from *member, f frame) (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if to := s.members[f.Dst]; to != nil || f.Type == "LEAVE" {
		return to, nil
	}
	if err := s.checkRoom(from, f); err != nil {
		if from.own { // Or callers that hang up could put the runner's peer off the server.
			return nil, nil
		}
		return nil, err
	}
	from.held = append(from.held, &heldFrame{f, time.AfterFunc(holdTime, func() { s.expire(from, f.Dst) })})
	return nil, nil
}

func (s *Server) checkRoom(from *member, f frame) error {
	if len(from.held) >= s.settings.SignalQueue {
		return fault.TooMany.New("%d messages wait for absent peers already (TABWIRE_MAX_SIGNAL_QUEUE)", len(from.held))
	}
	size := len(f.Dst) + len(f.Payload)
	for _, held := range from.held {
		size += len(held.Dst) + len(held.Payload)
	}
	if limit := heldLargestMax * s.settings.SignalMessage; size > int(limit) {
		return fault.TooMany.New("Over %s would wait for absent peers (%d times TABWIRE_MAX_SIGNAL_MESSAGE)", limit, heldLargestMax)
	}
	return nil
}

func (s *Server) expire(from *member, absent string) {
	s.mu.Lock()
	dropped := from.releaseLocked(absent)
	s.mu.Unlock()
	if len(dropped) > 0 {
		from.send(frame{Type: "EXPIRE", Src: absent, Dst: from.id})
	}
}

// releaseLocked takes out the frames that are held for one peer.
func (m *member) releaseLocked(dst string) (frames []frame) {
	m.held = slices.DeleteFunc(m.held, func(held *heldFrame) bool {
		if held.Dst == dst {
			held.expiry.Stop()
			frames = append(frames, held.frame)
		}
		return held.Dst == dst
	})
	return frames
}
