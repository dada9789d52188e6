SQLC := go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1
GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

# The tests start programs that Go's test cache cannot see, and mostly wait for them.
GOTEST := go test -count=1 -parallel 6 -timeout 30m

.PHONY: chaos overload fuzz test test-all test-slow bench lint generate dist stored-release

test: ## Needs only Go. A test whose program is missing says how to get it, and is skipped.
	$(GOTEST) ./...

test-all: test test-slow

# One package at a time, since the conformance suite has time limits of its own.
test-slow: ## What test-all adds.
	TABWIRE_TEST_TARGET=lambda $(GOTEST) ./...
	TABWIRE_TEST_TARGET=sam-local $(GOTEST) ./...
	$(GOTEST) -p 1 -tags slow ./test/conformance ./test/deploy ./test/overload
	$(GOTEST) -tags slow -run TestLambda ./test/lambda
	$(GOTEST) -tags slow ./test/chaos
	$(GOTEST) -race ./...

bench: ## The figures of docs/performance.md. ONLY=calls picks a part.
	go test -tags slow -run '^$$' -bench 'Benchmark/$(ONLY)' -benchtime 1x -timeout 60m ./test/bench

COMMANDS ?= 100000
SEED ?= 0
chaos: ## Commands under random faults. SEED=0 picks a seed.
	go test -count=1 -timeout 0 -v -tags slow ./test/chaos -run TestPromisesHold -commands $(COMMANDS) -seed $(SEED)

overload: ## Peak memory and latency past each limit. Needs Linux, and 20,000 file descriptors.
	go test -tags slow -timeout 30m -run '^$$' -bench . -benchtime 1x ./test/overload -tabs 10000

FUZZTIME := 5s

fuzz: ## Each fuzz target in turn. What fails is saved under testdata/, where go test finds it.
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' functions local shared | sed 's|/[^/]*:func||' | { \
		status=0; \
		while read -r package target; do \
			echo "$$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) "./$$package" || status=1; \
		done; \
		exit $$status; }

lint: node_modules
	$(GOLANGCI_LINT) run
	$(SQLC) diff
	go mod tidy -diff
	npm run --silent lint
	npm run --silent typecheck

generate: ## After changing a queries.sql, a route or shared/base/wire, or adding a migration.
	$(SQLC) generate
	go run ./infra/generate

VERSION := $(shell sed -n 's/^var Version = "\(.*\)"/\1/p' shared/base/wire/wire.go)
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST_DIR := dist

dist: ## The CLI's archives and their checksums. Takes VERSION, PLATFORMS and DIST_DIR.
	infra/dist.sh "$(DIST_DIR)" "$(VERSION)" $(PLATFORMS)

stored-release: ## Stores a database of this version in test/api/testdata/releases, for later ones to open.
	$(GOTEST) ./test/api -run TestStoreThisRelease -store

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

include infra/lambda.mk
