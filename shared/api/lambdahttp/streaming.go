package lambdahttp

import (
	"context"
	"io"
	"log/slog"
	"net/http"

	"github.com/aws/aws-lambda-go/events"
)

// Streaming adapts a handler whose reply is sent as it is written. Such a reply may outlast API Gateway's
// limit of 29 seconds.
func Streaming(
	handler http.Handler, log *slog.Logger,
) func(context.Context, events.APIGatewayProxyRequest) (*events.APIGatewayProxyStreamingResponse, error) {
	return func(
		ctx context.Context, event events.APIGatewayProxyRequest,
	) (*events.APIGatewayProxyStreamingResponse, error) {
		ctx, cancel := context.WithCancel(ctx)
		reader, writer := io.Pipe()
		w := &streamWriter{
			header:  http.Header{},
			body:    writer,
			cancel:  cancel,
			started: make(chan *events.APIGatewayProxyStreamingResponse, 1),
		}
		go func() {
			defer cancel()
			serve(ctx, handler, w, event, log)
			w.WriteHeader(http.StatusOK)
			// Close the body last, because Lambda may freeze the process as soon as the body ends.
			_ = writer.Close()
		}()
		response := <-w.started
		response.Body = reader
		return response, nil
	}
}

// streamWriter is an [http.ResponseWriter] that sends the status and headers to started, and the body to a
// pipe.
type streamWriter struct {
	header      http.Header
	body        io.Writer
	cancel      context.CancelFunc
	started     chan *events.APIGatewayProxyStreamingResponse
	wroteHeader bool
}

func (w *streamWriter) Header() http.Header { return w.header }

func (w *streamWriter) WriteHeader(status int) {
	if !w.wroteHeader {
		w.wroteHeader = true
		w.started <- &events.APIGatewayProxyStreamingResponse{StatusCode: status, MultiValueHeaders: w.header.Clone()}
	}
}

func (w *streamWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	n, err := w.body.Write(p)
	if err != nil {
		w.cancel()
	}
	return n, err
}

// Flush only has to send the headers, since the pipe does not buffer.
func (w *streamWriter) Flush() { w.WriteHeader(http.StatusOK) }
