// Package brokering adds the broker to an [app.App], for the functions that launch agents or accept their tokens.
package brokering

import (
	"context"

	"github.com/tabwire/tabwire/shared/app"
	"github.com/tabwire/tabwire/shared/auth/access"
	"github.com/tabwire/tabwire/shared/broker/broker"
)

// App is an instance that has the broker, and whose guard also accepts the tokens of launched agents.
type App struct {
	*app.App
	Broker *broker.Broker
}

// Open is [app.Open] with the broker.
func Open(ctx context.Context, options app.Options) (*App, error) {
	a := &App{}
	options.VerifyAccessToken = a.verifyAccessToken
	var err error
	a.App, err = app.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	a.Broker = broker.New(a.DB, a.Keys, a.OAuth, a.Calls(), a.Config, a.Log)
	return a, nil
}

func (a *App) verifyAccessToken(ctx context.Context, token string, audience access.Audience) (access.Principal, error) {
	return a.Broker.Verify(ctx, token, audience)
}
