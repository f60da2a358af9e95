ifneq ($(MAKECMDGOALS),clean)
ifeq ($(shell command -v node >/dev/null && command -v npm),)
$(error This bot needs node and npm: install Node.js 20 or later (Debian: apt install nodejs npm))
endif
endif

BIN := node_modules/.bin
INSTALLED := node_modules/.installed
STUBS := gen/referee.ts

.PHONY: lint format clean
.DELETE_ON_ERROR:

# The folders are listed too, so that deleting a source file also rebuilds.
dist/bot.cjs: $(shell find src ! -name '* *' 2>/dev/null) $(STUBS) tsconfig.json Makefile
	$(BIN)/esbuild src/main.ts --bundle --platform=node --target=node20 \
		--sourcemap=inline --sources-content=false --log-level=warning --outfile=$@

$(STUBS): proto/referee.proto buf.gen.yaml $(INSTALLED)
	$(BIN)/buf generate
	@touch $@

$(INSTALLED): package.json
	npm install --include=dev --no-audit --no-fund
	@touch $@

lint: $(STUBS)
	$(BIN)/prettier --check .
	$(BIN)/tsc
	$(BIN)/eslint --max-warnings 0 src

format: $(INSTALLED)
	$(BIN)/prettier --write .

clean:
	rm -rf dist gen node_modules
