package routes

// The routes that serve the library, the demo and the console.
var (
	GetLibrary = add("files", Route{
		Method: "GET", Path: "/tabwire.js", Function: Web, Scope: Public,
		ID: "getLibrary", Summary: "Fetch the browser library",
		Reply: javaScript, Replies: notModified,
	})
	GetLibraryFile = add("files", Route{
		Method: "GET", Path: "/tabwire/{file}", Function: Web, Scope: Public,
		ID: "getLibraryFile", Summary: "Fetch one of the library's modules",
		Reply: javaScript, Replies: notModified,
	})
	GetDemo = add("files", Route{
		Method: "GET", Path: "/demo", Function: Web, Scope: Public,
		ID: "getDemo", Summary: "Show the demo page",
		Reply: page, Replies: notModified,
	})
	GetDemoFile = add("files", Route{
		Method: "GET", Path: "/demo/{file}", Function: Web, Scope: Public,
		ID: "getDemoFile", Summary: "Fetch one of the demo's files",
		Reply: anything, Replies: notModified,
	})
	GetConsole = add("files", Route{
		Method: "GET", Path: "/console", Function: Web, Scope: Open,
		ID: "getConsole", Summary: "Show the console",
		Reply: page, Replies: notModified,
	})
	GetConsoleFile = add("files", Route{
		Method: "GET", Path: "/console/{file}", Function: Web, Scope: Open,
		ID: "getConsoleFile", Summary: "Fetch one of the console's files",
		Reply: anything, Replies: notModified,
	})
)
