//go:build slow

package overload

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tabwire/tabwire/test/rig"
)

// waitedTooLong refuses a tab that has waited a minute in line. It tries again, as real ones do.
const waitedTooLong = "Too many tabs are connecting at once"

// openStream returns once the stream's header has come, and reads no further.
func (s *loadedRunner) openStream(clientID string) (net.Conn, error) {
	out, _ := http.NewRequest(http.MethodGet, s.URL+"/api/control/events?loadId=load&clientId="+clientID, nil)
	conn, err := s.dial(out)
	if err != nil {
		return nil, err
	}
	s.t.Cleanup(func() { _ = conn.Close() })
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // It ends with the connection.
	if err == nil && response.StatusCode == http.StatusServiceUnavailable {
		if refusal, _ := io.ReadAll(response.Body); strings.Contains(string(refusal), waitedTooLong) {
			_ = conn.Close()
			return s.openStream(clientID)
		}
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the stream of %s got %s", clientID, response.Status)
	}
	return conn, err
}

func (s *loadedRunner) register(clientID string) rig.Reply {
	return s.Admin().Message("client:register", rig.Object{
		"clientId": clientID, "loadId": "load", "tools": []rig.Object{{"name": "greet"}},
	})
}

func tabThatNeverReads(s *loadedRunner) {
	if _, err := s.openStream("deaf"); err != nil {
		s.t.Fatal(err)
	}
	s.register("deaf").Want(200)
	queued := func(bytes int) request {
		r := command("deaf", text(bytes))
		r.body = `{"wait":false,"queue":true,` + r.body[1:]
		return r
	}
	stored, small := outcome{202, "commandId"}, queued(64<<10) // All at once, these fit in one caller's part.
	s.watched(func() {
		s.flood(queued(s.largest()), stored, overInFlight)
		for range 4 {
			s.flood(small, stored)
		}
		s.expect(2*callers, func(int) rig.Reply {
			return s.post(small)
		}, outcome{429, "TABWIRE_MAX_UNFINISHED_COMMANDS"}, stored)
	})
}

func result(commandID, data string) request {
	return message("command:result", `{"commandId":"`+commandID+`","success":true,"data":`+data+`}`)
}

var received = outcome{200, "received"}

func resultFlood(s *loadedRunner) {
	s.watched(func() {
		s.flood(result("unasked", text(s.largest())), overInFlight, received)
		s.flood(result("unasked", text(s.messageMax)), overMessage)
	})
}

func catalogFlood(s *loadedRunner) {
	tab, overCatalogs := s.sink(), outcome{429, "catalogs being stored at once"}
	catalog := func(kind string, tools, bytesEach int) request {
		definitions := make([]string, tools)
		for i := range definitions {
			definitions[i] = fmt.Sprintf(`{"name":"tool%d","description":%s}`, i, text(bytesEach))
		}
		return message(kind, `{"clientId":"`+tab+`","loadId":"load","tools":[`+strings.Join(definitions, ",")+`]}`)
	}
	s.watched(func() {
		s.flood(catalog("client:tools", s.messageMax/42, 0), outcome{413, "TABWIRE_MAX_TOOLS"}, overInFlight,
			overCatalogs)
		s.flood(catalog("client:tools", 1, 100<<10), outcome{413, "TABWIRE_MAX_TOOL_DEFINITION"}, overCatalogs)
		s.flood(catalog("client:tools", 100, 32<<10), outcome{413, "TABWIRE_MAX_CATALOG"}, overInFlight, overCatalogs)
		for _, kind := range []string{"client:tools", "client:register"} {
			largest := catalog(kind, 400, 4<<10)
			s.flood(largest, overCatalogs, received, overInFlight)
			s.once(largest, received)
		}
	})
}

// storm connects every tab in the same instant. They send heartbeats until they leave.
func (s *loadedRunner) storm() (leave func()) {
	here, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	posting := make(chan struct{}, 2000) // With the streams, this is what 20,000 descriptors allow.
	post := func(send func() rig.Reply) {
		posting <- struct{}{}
		defer func() { <-posting }()
		reply := send()
		for strings.Contains(reply.Body, waitedTooLong) {
			reply = send()
		}
		if reply.Status != http.StatusOK {
			s.t.Errorf("a tab's message got %d: %.200s", reply.Status, reply.Body)
		}
	}
	atOnce(*stormTabs, func(i int) {
		id := fmt.Sprint("tab-", i)
		stream, err := s.openStream(id)
		if err != nil {
			s.t.Error(err)
			return
		}
		post(func() rig.Reply { return s.register(id) })
		beating.Go(func() {
			defer stream.Close()
			for {
				select {
				case <-here.Done():
					return
				case <-time.After(45 * time.Second):
					post(func() rig.Reply { return s.Admin().Message("client:heartbeat", rig.Object{"clientId": id}) })
				}
			}
		})
	})
	return func() { cancel(); beating.Wait() }
}

// reconnectStorm has a runner that has just restarted meet all the tabs that it knew.
func reconnectStorm(s *loadedRunner) {
	s.storm()()
	s.Kill()
	s.Restart()
	s.watched(func() {
		defer s.storm()()
		listed := s.Admin().Get("/api/control/clients").Want(200).Body
		if connected := strings.Count(listed, `"state":"connected"`); connected != *stormTabs+1 {
			s.t.Errorf("%d clients are connected, want %d and the bystander", connected, *stormTabs)
		}
	})
}
