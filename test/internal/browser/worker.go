package browser

import (
	"context"
	"net/url"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/serviceworker"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// DeliverPush gives a payload to the service worker of a scope, as the browser does once it has decrypted a push.
// The page need not be of that origin.
func (p *Page) DeliverPush(scope, payload string) {
	p.profile.t.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		site, err := url.Parse(scope)
		if err != nil {
			return err
		}
		updates := chromedp.Events(ctx, serviceworker.WorkerRegistrationUpdated)
		if _, err := chromedp.Call(ctx, serviceworker.Enable, cdp.Empty{}); err != nil {
			return err
		}
		for update, err := range updates {
			if err != nil {
				return err
			}
			for _, registration := range update.Registrations {
				if registration.ScopeURL == scope {
					_, err := chromedp.Call(ctx, serviceworker.DeliverPushMessage,
						serviceworker.DeliverPushMessageParams{
							Origin: site.Scheme + "://" + site.Host, RegistrationID: registration.RegistrationID,
							Data: payload,
						})
					return err
				}
			}
		}
		return ctx.Err()
	}))
}

// Worker returns the running service worker with a script. Only evaluating works on it.
func (p *Profile) Worker(script string) *Page {
	p.t.Helper()
	found, err := chromedp.CallBrowser(p.ctx, target.GetTargets, target.GetTargetsParams{})
	if err != nil {
		p.t.Fatalf("list the browser's targets: %v", err)
	}
	for _, info := range found.TargetInfos {
		if info.Type == "service_worker" && info.URL == script && info.BrowserContextID == p.id {
			return p.attach(chromedp.WithTargetID(info.TargetID))
		}
	}
	p.t.Fatalf("%s is not running", script)
	return nil
}
