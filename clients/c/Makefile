CFLAGS ?= -O2 -g -Wall -Wextra
SOURCES := $(wildcard src/*.c)
ALL := $(SOURCES) $(wildcard src/*.h examples/*.c)
# A static binary runs on any Linux ladder, but not every system can link one.
STATIC = $(shell echo 'int main(void){}' | $(CC) -x c -static -o /dev/null - 2>/dev/null && echo -static)

need = command -v $(1) >/dev/null || { echo "$(1) is missing: apt install $(2)" >&2; exit 1; }

.PHONY: linux lint format clean

bot: $(SOURCES) $(wildcard src/*.h)
	@$(call need,$(firstword $(CC)),gcc)
	$(CC) $(CFLAGS) $(STATIC) $(LDFLAGS) -o $@ $(SOURCES) $(LDLIBS) -lm

# This builds for a Linux ladder on any system. `durak platform` names the ladder's processor.
PROCESSOR ?= x86_64
PYTHON ?= python3
linux:
	@$(PYTHON) -c 'import ziglang' 2>/dev/null || \
	  { echo "ziglang is missing: $(PYTHON) -m pip install ziglang" >&2; exit 1; }
	$(PYTHON) -m ziglang cc -target $(PROCESSOR)-linux-musl $(CFLAGS) -o bot $(SOURCES) -lm
	@touch -t 200001010000 bot  # so that a plain `make` builds for this machine again

lint:
	@$(call need,clang-format,clang-format)
	clang-format --dry-run --Werror $(ALL)
	$(CC) -std=c99 -pedantic -Wall -Wextra -Wconversion -Wno-sign-conversion -Werror -Isrc \
	  -fsyntax-only $(filter %.c,$(ALL))

format:
	@$(call need,clang-format,clang-format)
	clang-format -i $(ALL)

clean:
	rm -rf bot bot.dSYM
