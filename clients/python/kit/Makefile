need = @command -v $(1) >/dev/null || { echo "$(1) is missing: install $(2)" >&2; exit 1; }

.PHONY: all lint format

# The arena's SDK holds the generated stubs, so building is only a check of the syntax.
all:
	$(call need,python3,Python 3.11 or later)
	python3 -m compileall -q *.py

lint:
	$(call need,ruff,it with: pip install ruff)
	ruff format --check *.py
	ruff check *.py

format:
	$(call need,ruff,it with: pip install ruff)
	ruff format *.py
