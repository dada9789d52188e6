package peer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pion/webrtc/v4"
)

const candidatesMax = 64

var (
	errNoSuchPeer   = errors.New("the signalling server has no such peer")
	errNoAnswer     = errors.New("the peer did not answer: it may not trust this id, or no network path leads to it")
	errHungUp       = errors.New("the peer closed the connection")
	errUnresponsive = errors.New("the peer stopped responding")
)

// negotiation exchanges the offer, answer and ICE candidates of one [Conn].
type negotiation struct {
	*Peer
	conn *Conn
	rtc  *webrtc.PeerConnection
	// candidates are the other end's ICE candidates. They wait here until its description has arrived.
	candidates []webrtc.ICECandidateInit
	applied    int // How many of the candidates have been added to rtc.
}

// negotiate opens a connection, and holds its resources until it ends. It returns the reason why it ended.
func (p *Peer) negotiate(c *Conn) error {
	defer close(c.released)
	rtc, err := p.api.NewPeerConnection(webrtc.Configuration{ICEServers: p.iceServers})
	if err != nil {
		return err
	}
	defer rtc.Close()
	rtc.OnConnectionStateChange(func(state webrtc.PeerConnectionState) {
		switch {
		case state == webrtc.PeerConnectionStateClosed:
			c.cancel(errHungUp)
		case state == webrtc.PeerConnectionStateFailed && c.established.Load():
			c.cancel(errUnresponsive)
		case state == webrtc.PeerConnectionStateFailed:
			c.cancel(errNoAnswer)
		}
	})
	rtc.OnDataChannel(c.attach)
	n := &negotiation{Peer: p, conn: c, rtc: rtc}
	c.cancel(n.run()) // Set the cause before rtc.Close would set it to errHungUp.
	return context.Cause(c.ctx)
}

// run handles signals until the connection ends. Once an incoming connection opens, run hands it to
// [Peer.Accept].
func (n *negotiation) run() error {
	c := n.conn
	timeout := time.NewTimer(openTimeout)
	defer timeout.Stop()
	if c.dialled {
		if err := n.offer(); err != nil {
			return err
		}
	}
	// A nil channel disables its case: opened is nil once it has fired, and accepted is nil except while the
	// connection waits for Accept.
	opened := c.opened
	var accepted chan<- *Conn
	for {
		select {
		case s := <-c.signals:
			if err := n.handle(s); err != nil {
				return err
			}
		case <-opened:
			opened = nil
			if c.dialled {
				c.established.Store(true)
			} else {
				accepted = n.accepted
			}
		case accepted <- c:
			accepted = nil
			c.established.Store(true)
		case <-timeout.C:
			if !c.established.Load() {
				return errNoAnswer
			}
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

func (n *negotiation) offer() error {
	channel, err := n.rtc.CreateDataChannel(n.conn.key.connectionID, nil)
	if err != nil {
		return err
	}
	n.conn.attach(channel)
	offer, err := n.rtc.CreateOffer(nil)
	if err != nil {
		return err
	}
	return n.sendDescription(typeOffer, offer, payload{Label: channel.Label(), Reliable: true, Serialization: binary})
}

func (n *negotiation) answer(offer payload) error {
	if offer.Serialization != binary {
		return fmt.Errorf("the peer offered the serialization %.20q instead of %q", offer.Serialization, binary)
	}
	if err := n.rtc.SetRemoteDescription(*offer.Description); err != nil {
		return err
	}
	answer, err := n.rtc.CreateAnswer(nil)
	if err != nil {
		return err
	}
	return n.sendDescription(typeAnswer, answer, payload{})
}

// sendDescription sends our offer or answer with all its ICE candidates included. They are not sent
// separately, because PeerJS fails on a candidate that arrives before the answer.
func (n *negotiation) sendDescription(kind string, description webrtc.SessionDescription, body payload) error {
	c := n.conn
	gathered := webrtc.GatheringCompletePromise(n.rtc)
	if err := n.rtc.SetLocalDescription(description); err != nil {
		return err
	}
	select {
	case <-gathered:
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	}
	body.Type = dataConnection
	body.ConnectionID = c.key.connectionID
	body.Description = n.rtc.LocalDescription()
	return n.signalling.send(signal{Type: kind, Destination: c.key.remoteID, Payload: body})
}

// handle applies one signal from the other end.
func (n *negotiation) handle(s signal) error {
	if s.Type == typeCandidate {
		if s.Payload.Candidate != nil && len(n.candidates) < candidatesMax {
			n.candidates = append(n.candidates, *s.Payload.Candidate)
		}
	} else if err := n.handleDescription(s); err != nil {
		return err
	}
	if n.rtc.RemoteDescription() == nil {
		return nil
	}
	for _, candidate := range n.candidates[n.applied:] {
		_ = n.rtc.AddICECandidate(candidate) // If this candidate is unusable, another may work.
	}
	n.applied = len(n.candidates)
	return nil
}

// handleDescription applies the first answer if we dialled, or the first offer if we did not. It ignores any
// other.
func (n *negotiation) handleDescription(s signal) error {
	if s.Payload.Description == nil || n.rtc.RemoteDescription() != nil {
		return nil
	}
	switch {
	case s.Type == typeAnswer && n.conn.dialled:
		return n.rtc.SetRemoteDescription(*s.Payload.Description)
	case s.Type == typeOffer && !n.conn.dialled:
		return n.answer(s.Payload)
	}
	return nil
}
