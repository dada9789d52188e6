package lambdadouble

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
)

// create does what CloudFormation does with a custom resource, which reports by a PUT.
func (s *Stack) create(resource customResource) error {
	outcomes := make(chan cfn.Response, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /outcome", func(_ http.ResponseWriter, r *http.Request) {
		var outcome cfn.Response
		if err := json.NewDecoder(r.Body).Decode(&outcome); err != nil {
			outcome.Reason = err.Error()
		}
		select {
		case outcomes <- outcome:
		default:
		}
	})
	bucket, err := serve(mux)
	if err != nil {
		return err
	}
	defer bucket.Close()

	request := cfn.Event{
		RequestType: cfn.RequestCreate, RequestID: rand.Text(), ResponseURL: "http://" + bucket.Addr + "/outcome",
		ResourceType: resource.kind, LogicalResourceID: resource.id, StackID: arn("cloudformation", "stack/double"),
		ResourceProperties: map[string]any{},
	}
	for name, value := range resource.properties {
		request.ResourceProperties[name] = value
	}
	event, _ := json.Marshal(request)
	if _, err := s.Invoke(functionName(resource.properties["ServiceToken"]), event); err != nil {
		return fmt.Errorf("create %s: %w", resource.id, err)
	}
	select {
	case outcome := <-outcomes:
		if outcome.Status != cfn.StatusSuccess || outcome.RequestID != request.RequestID ||
			outcome.PhysicalResourceID == "" {
			return fmt.Errorf("create %s: %s %s", resource.id, outcome.Status, outcome.Reason)
		}
		return nil
	default:
		return fmt.Errorf("create %s: its function reported nothing, so CloudFormation would wait", resource.id)
	}
}

// ScheduledEvent is what the scheduler sends when the template names no input.
var ScheduledEvent = []byte("{}")

// schedule invokes a function at its rate, until the stack is closed.
func (s *Stack) schedule(f *function) {
	ticker := time.NewTicker(f.period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_, _ = s.Invoke(f.name, ScheduledEvent) // A failure has been logged.
		case <-s.closed:
			return
		}
	}
}
