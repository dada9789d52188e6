// Package browser embeds the code that runs in a browser, so that the web function can serve it.
package browser

import "embed"

// Files holds the library that pages import, the owner's console and the demo page.
//
//go:embed library console demo
var Files embed.FS
