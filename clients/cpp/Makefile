CXXFLAGS ?= -O2 -g1 -Wall -Wextra
PACKAGES := grpc++ protobuf
FLAGS = -std=c++17 -isystem build/gen $$(cat build/cflags)

SOURCES := $(wildcard src/*.cc)
HEADERS := $(wildcard src/*.h)
STUBS := build/gen/referee.pb build/gen/referee.grpc.pb
OBJECTS := $(SOURCES:src/%.cc=build/%.o) $(STUBS:=.o)

need = command -v $(1) >/dev/null || { echo "$(1) is missing: apt install $(2)" >&2; exit 1; }

.PHONY: lint format clean toolchain
.DELETE_ON_ERROR:

# The linker's output is shown only on failure: a static gRPC always draws warnings about name
# lookup and dlopen, which the bot does not use.
build/bot: $(OBJECTS) | build/libs
	$(CXX) -static -pthread -Wl,--wrap=__cxa_throw,--gc-sections $(LDFLAGS) -o $@ $^ $(LDLIBS) \
	  -lbacktrace -Wl,--start-group $$(cat build/libs) -Wl,--end-group \
	  2>build/link.log || { cat build/link.log >&2; exit 1; }

build/%.o: src/%.cc $(STUBS:=.h) | build/cflags
	$(CXX) $(FLAGS) $(CXXFLAGS) -fdebug-prefix-map="$$PWD"=. -MMD -MP -c -o $@ $<

# NDEBUG takes protobuf's own assertions out of the parser. Yours stay.
$(STUBS:=.o): %.o: %.cc | build/cflags
	$(CXX) $(FLAGS) -O2 -DNDEBUG -c -o $@ $<

# On the wire, a message is the same as its bytes. So a batch's turns can stay encoded until needed.
$(STUBS:=.cc) $(STUBS:=.h) &: proto/referee.proto | toolchain
	mkdir -p build/gen
	sed 's/repeated Turn turns/repeated bytes turns/' $< >build/gen/referee.proto
	protoc -Ibuild/gen --cpp_out=build/gen --grpc_out=build/gen \
	  --plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" referee.proto

# pkg-config takes a second to answer for gRPC, so its answers are kept.
build/cflags build/libs &: | toolchain
	mkdir -p build
	pkg-config --cflags $(PACKAGES) >build/cflags
	pkg-config --static --libs $(PACKAGES) >build/libs

toolchain:
	@$(call need,$(firstword $(CXX)),g++)
	@$(call need,pkg-config,pkg-config)
	@$(call need,protoc,protobuf-compiler)
	@$(call need,grpc_cpp_plugin,protobuf-compiler-grpc)
	@pkg-config --exists $(PACKAGES) || \
	  { echo "gRPC is missing: apt install libgrpc++-dev libprotobuf-dev" >&2; exit 1; }

lint: $(STUBS:=.h) build/cflags
	@$(call need,clang-format,clang-format)
	@$(call need,clang-tidy,clang-tidy)
	clang-format --dry-run --Werror $(SOURCES) $(HEADERS) examples/*.cc
	clang-tidy --quiet $(SOURCES) -- $(FLAGS) -idirafter "$$($(CXX) -print-file-name=include)"

format:
	@$(call need,clang-format,clang-format)
	clang-format -i $(SOURCES) $(HEADERS)

clean:
	rm -rf build

-include $(wildcard build/*.d)
