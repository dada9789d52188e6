// Baseline is what the benchmark compares Tabwire with: a relay that keeps
// everything in memory, checks nobody, and so listens on loopback only.
//
// Given a database URL, it also makes the two plainest commits that storing a command could take.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/tabwire/tabwire/shared/base/wire"
)

// Channels of bytes: a tab's by its client id, and a caller's by its command id.
var tabs, callers sync.Map

var db *pgxpool.Pool

func commit(statement string, args ...any) {
	if db == nil {
		return
	}
	if _, err := db.Exec(context.Background(), statement, args...); err != nil {
		log.Fatal(err)
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil && len(os.Args) > 1 {
		db, err = pgxpool.New(context.Background(), os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
	commit("CREATE TABLE bare (id text PRIMARY KEY, args bytea, result bytea)")
	fmt.Println("http://" + listener.Addr().String())
	http.HandleFunc("/api/control/events", stream)
	http.HandleFunc("/api/control/command", call)
	http.HandleFunc("/api/control/messages", answer)
	log.Fatal(http.Serve(listener, nil))
}

func stream(w http.ResponseWriter, r *http.Request) {
	commands := make(chan []byte, 16)
	tabs.Store(r.FormValue("clientId"), commands)
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-r.Context().Done():
			return
		case command := <-commands:
			fmt.Fprintf(w, "data: %s\n\n", command)
		}
	}
}

func call(w http.ResponseWriter, r *http.Request) {
	var request wire.CommandRequest
	err := json.NewDecoder(r.Body).Decode(&request)
	tab, found := tabs.Load(request.ClientID)
	if err != nil || !found {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	id, result := rand.Text(), make(chan []byte, 1)
	callers.Store(id, result)
	defer callers.Delete(id)
	commit("INSERT INTO bare VALUES ($1, $2)", id, []byte(request.Args))
	tab.(chan []byte) <- wire.Execute{CommandID: id, Action: request.Action}.Envelope(request.Args)
	select {
	case <-r.Context().Done():
	case body := <-result:
		_, _ = w.Write(body)
	}
}

func answer(w http.ResponseWriter, r *http.Request) {
	var message wire.Message
	var about struct{ CommandID string }
	if json.NewDecoder(r.Body).Decode(&message) != nil || json.Unmarshal(message.Payload, &about) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	if caller, found := callers.Load(about.CommandID); found {
		commit("UPDATE bare SET result = $2 WHERE id = $1", about.CommandID, []byte(message.Payload))
		caller.(chan []byte) <- message.Payload
	}
	_, _ = w.Write([]byte("{}"))
}
