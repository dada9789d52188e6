package browser

import (
	"context"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// Screen gives the page a size in pixels, and the colour scheme "light" or "dark".
func (p *Page) Screen(width, height int64, scheme string) {
	p.profile.t.Helper()
	p.Do(chromedp.EmulateViewport(width, height), chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		return err
	}))
}

// Screenshot is a PNG of the whole page.
func (p *Page) Screenshot() []byte {
	p.profile.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, stepTimeout)
	defer cancel()
	image, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
	if err != nil {
		p.profile.t.Fatalf("take a screenshot: %v", err)
	}
	return image
}

// Press presses keys wherever the focus is.
func (p *Page) Press(keys string) {
	p.profile.t.Helper()
	p.Do(chromedp.KeyEvent(keys))
}

// Preload runs a script in each document that the tab loads from now on, before the document's own.
func (p *Page) Preload(script string) {
	p.profile.t.Helper()
	p.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
		return err
	}))
}

// Downloads returns the folder that the profile saves files in from now on.
func (p *Profile) Downloads() string {
	p.t.Helper()
	folder := p.t.TempDir()
	_, err := chromedp.CallBrowser(p.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorAllow, BrowserContextID: p.id, DownloadPath: folder,
	})
	if err != nil {
		p.t.Fatalf("allow downloads: %v", err)
	}
	return folder
}
