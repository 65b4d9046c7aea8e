PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: install demo test lint docs scripts bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q viame_score
	touch $@

demo: install
	$(BIN)/python fixtures/draw_frames.py output/frames
	$(BIN)/viame-score all fixtures/reef/old fixtures/reef/new fixtures/reef/truth \
		--metadata fixtures/reef/videos.csv --by water --images output/frames -o output/demo

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

docs: install
	$(BIN)/python docs/make_options.py

# Runs the eight scripts on the fixtures.
scripts: install
	mkdir -p output/scripts
	cd output/scripts && for script in ../../scripts/*_across_all.sh ../../scripts/*_per_category.sh; \
		do "$$script" > /dev/null || exit 1; done

# RIVAL is VIAME's own program, which is a 1.9 GB download; `make bench RIVAL=` leaves it out.
RIVAL ?= output/rival/bin/viame

bench: install $(RIVAL)
	$(BIN)/python -m compileall -q viame_score
	$(BIN)/python -m benchmarks.run $(if $(RIVAL),--rival $(RIVAL))

output/rival/bin/viame:
	benchmarks/install_rival.sh output/rival

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
