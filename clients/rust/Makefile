ifeq ($(shell command -v cargo; :),)
ifneq ($(MAKECMDGOALS),clean)
$(error cargo is missing: install Rust 1.88 or later, for example with rustup)
endif
endif

# With an explicit target, the flags below do not apply to the build script and the macros.
TARGET ?= $(shell rustc -vV 2>/dev/null | sed -n 's/^host: //p')
CARGO_TARGET_DIR ?= target
FLAGS = --release --target $(TARGET)

ifneq ($(findstring linux,$(TARGET)),)
override RUSTFLAGS += -C target-feature=+crt-static
endif
# Rust's own linker makes a Linux binary on any system.
ifneq ($(findstring linux-musl,$(TARGET)),)
override RUSTFLAGS += -C linker=rust-lld
endif
export RUSTFLAGS CARGO_TARGET_DIR

need = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)" >&2; exit 1; }

.PHONY: build lint format clean

build:
	$(call need,cc,gcc or clang for linking)
	cargo build $(FLAGS)
	@cp -f "$(CARGO_TARGET_DIR)/$(TARGET)/release/bot" bot

lint:
	$(call need,cargo-fmt,it with: rustup component add rustfmt)
	$(call need,cargo-clippy,it with: rustup component add clippy)
	cargo fmt --check
	cargo clippy $(FLAGS) -- -D warnings

format:
	$(call need,cargo-fmt,it with: rustup component add rustfmt)
	cargo fmt

clean:
	rm -rf bot target
