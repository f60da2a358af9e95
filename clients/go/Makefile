export CGO_ENABLED := 0

STUBS := pb/referee.pb.go pb/referee_grpc.pb.go pb/referee_vtproto.pb.go
FLAGS := -trimpath -ldflags='-s -w'
OPTIONS := paths=source_relative,Mreferee.proto=bot/pb

plugin = --plugin=pb/.plugins/protoc-gen-$(1) --$(1)_out=$(OPTIONS):pb
need = command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)." >&2; exit 1; }

.PHONY: build lint format clean toolchain
.DELETE_ON_ERROR:

# Go's own cache decides what needs compiling.
build: $(STUBS)
	go build $(FLAGS) -o bot .

lint: $(STUBS)
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "Run 'make format' for: $$files" >&2; exit 1; }
	go vet -trimpath ./...

format: toolchain
	gofmt -w .

clean:
	rm -rf bot pb

# The plugins run on this machine, whatever GOOS and GOARCH the bot is built for. They are built
# with the bot's flags, so that the packages that both use are compiled once.
pb/%.pb.go pb/%_grpc.pb.go pb/%_vtproto.pb.go: proto/%.proto go.mod | toolchain
	@$(call need,protoc,protoc (Debian: protobuf-compiler; Homebrew: protobuf))
	GOOS= GOARCH= go build $(FLAGS) -o pb/.plugins/ tool
	protoc -I proto $(call plugin,go) $(call plugin,go-grpc) \
		$(call plugin,go-vtproto) --go-vtproto_opt=features=unmarshal $<

toolchain:
	@$(call need,go,Go 1.26 or later)
