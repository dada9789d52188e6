package server

import (
	"encoding/json"
	"net/http"

	"github.com/tabwire/tabwire/shared/base/wire"
	"github.com/tabwire/tabwire/shared/mcp/protocol"
)

const batchMax = 20

// serveBatch serves the messages of a JSON array in turn, and sends their responses together.
func (p *post) serveBatch(body []byte) error {
	bodies, err := splitBatch(body)
	if err != nil {
		return p.out.fail(&message{}, protocol.Errorf(protocol.CodeParse, "%v", err))
	}
	if err := p.checkBatch(len(bodies)); err != nil {
		for _, one := range bodies {
			var m message
			_ = m.parse(one) // Even a malformed call is reported.
			p.reportRefusedCall(&m, err)
		}
		return p.out.fail(&message{}, err)
	}

	var responses []protocol.Message
	for _, one := range bodies {
		var m message
		result, err := p.handle(&m, one)
		if err != nil {
			responses = append(responses, m.Failure(p.out.rpcError(err)))
		} else if result != nil {
			responses = append(responses, m.Success(result))
		}
	}
	if responses == nil {
		return p.out.accepted()
	}
	return p.out.write(http.StatusOK, responses)
}

// splitBatch returns at most batchMax+1 messages, however many the array holds.
func splitBatch(body []byte) ([]json.RawMessage, error) {
	var array json.RawMessage
	if err := wire.Decode(body, &array); err != nil {
		return nil, err
	}
	return wire.Elements("A batch", array, batchMax)
}

func (p *post) checkBatch(size int) error {
	if err := p.loadSession(); err != nil {
		return err
	}
	if p.session.Version != protocol.VersionWithBatches || size == 0 || size > batchMax {
		return protocol.Errorf(protocol.CodeInvalidRequest,
			"A batch needs a session of version %s, and 1 to %d messages", protocol.VersionWithBatches, batchMax)
	}
	return nil
}
