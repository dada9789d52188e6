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
	errAbsent   = errors.New("the signalling server has no such peer")
	errNoAnswer = errors.New("the peer did not answer: it may not trust this id, or no network path leads to it")
	errHungUp   = errors.New("the peer closed the connection")
	errVanished = errors.New("the peer stopped responding")
)

// negotiation is the WebRTC side of one [Conn].
type negotiation struct {
	*Peer
	conn *Conn
	rtc  *webrtc.PeerConnection
	// candidates are the other end's, of which the first applied have been used.
	candidates []webrtc.ICECandidateInit
	applied    int
}

// negotiate opens a connection, and holds its resources until it ends. It returns the reason.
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
			c.end(errHungUp)
		case state == webrtc.PeerConnectionStateFailed && c.settled.Load():
			c.end(errVanished)
		case state == webrtc.PeerConnectionStateFailed:
			c.end(errNoAnswer)
		}
	})
	rtc.OnDataChannel(c.attach)
	n := &negotiation{Peer: p, conn: c, rtc: rtc}
	c.end(n.run()) // Before closing, which would give a reason of its own.
	return context.Cause(c.life)
}

func (n *negotiation) run() error {
	c := n.conn
	patience := time.NewTimer(openPatience)
	defer patience.Stop()
	if c.dialled {
		if err := n.offer(); err != nil {
			return err
		}
	}
	var accepted chan<- *Conn // nil until there is something to accept
	for opened := c.opened; ; {
		select {
		case s := <-c.signals:
			if err := n.take(s); err != nil {
				return err
			}
		case <-opened:
			if opened = nil; c.dialled {
				c.settled.Store(true)
			} else {
				accepted = n.accepted
			}
		case accepted <- c:
			accepted = nil
			c.settled.Store(true)
		case <-patience.C:
			if !c.settled.Load() {
				return errNoAnswer
			}
		case <-c.life.Done():
			return context.Cause(c.life)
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
	return n.describe(typeOffer, offer, payload{Label: channel.Label(), Reliable: true, Serialization: binary})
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
	return n.describe(typeAnswer, answer, payload{})
}

// describe sends our description with all its candidates in it, since PeerJS fails on one that overtakes an answer.
func (n *negotiation) describe(kind string, description webrtc.SessionDescription, body payload) error {
	c, gathered := n.conn, webrtc.GatheringCompletePromise(n.rtc)
	if err := n.rtc.SetLocalDescription(description); err != nil {
		return err
	}
	select {
	case <-gathered:
	case <-c.life.Done():
		return context.Cause(c.life)
	}
	body.Type, body.ConnectionID, body.Description = dataConnection, c.key.connectionID, n.rtc.LocalDescription()
	return n.signalling.send(signal{Type: kind, Destination: c.key.remoteID, Payload: body})
}

func (n *negotiation) take(s signal) (err error) {
	switch body := s.Payload; {
	case s.Type == typeCandidate && body.Candidate != nil && len(n.candidates) < candidatesMax:
		n.candidates = append(n.candidates, *body.Candidate)
	case body.Description == nil || n.rtc.RemoteDescription() != nil:
	case s.Type == typeAnswer && n.conn.dialled:
		err = n.rtc.SetRemoteDescription(*body.Description)
	case s.Type == typeOffer && !n.conn.dialled:
		err = n.answer(body)
	}
	for ; n.applied < len(n.candidates) && n.rtc.RemoteDescription() != nil; n.applied++ {
		_ = n.rtc.AddICECandidate(n.candidates[n.applied]) // Another may do.
	}
	return err
}
