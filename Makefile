export PATH := $(CURDIR)/.venv/bin:$(PATH):$(CURDIR)/.tools/bin

.PHONY: demo test lint benchmarks

demo:
	@sh scripts/setup.sh run
	.venv/bin/reportgen build sample_exports --config sample_exports/reportgen.toml --now 2027-01-02T06:00:00Z \
		--history .reportgen/demo.db --out site

test:
	@sh scripts/setup.sh test
	.venv/bin/pytest --numprocesses auto

lint:
	@sh scripts/setup.sh develop
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmarks:
	@sh scripts/setup.sh test
	.venv/bin/python benchmarks/run.py
