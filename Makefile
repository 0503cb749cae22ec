# Each target sets up what it needs in .venv. All that they ask for is Python and a C compiler;
# lint and format also need npx.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python
BIOME := npx --yes @biomejs/biome@2.6.12
C_FILES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.h')
C_SOURCES := $(shell find csrc python/native -name '*.[ch]')
PYTHON_HEADERS = $(shell $(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')

# Without cached bytecode, each process that the tests start compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: build demo test test-browsers stress fuzz coverage lint format bench wheels test-wheels site test-site clean

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/package: pyproject.toml setup.py $(C_SOURCES) | $(BIN)/uv
	$(INSTALL) --reinstall-package loopglass --editable .
	@touch $@

.venv/group-%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --requirement pyproject.toml --all-extras --group $*
	@touch $@

build: .venv/package .venv/group-test

demo: .venv/package
	$(BIN)/loopglass examples/demo.py

test: build
	$(BIN)/pytest --numprocesses auto --dist loadgroup --quiet -m "not (chromium or firefox)"

# Needs Chromium and Firefox.
test-browsers: build
	$(BIN)/pytest --numprocesses auto --dist loadgroup --quiet -m "chromium or firefox"

# Needs GCC, clang and 11,000 descriptors. SEED=1 gives other inputs. docs/stress.md has the parts.
SEED ?= 0
export STRESS_SEED = $(SEED)
stress: stress-limits stress-rewriter stress-traces stress-scenarios stress-machine fuzz stress-soak

stress-limits: build
	$(BIN)/pytest --quiet tests/test_c_core.py tests/stress/test_limits.py

stress-rewriter stress-traces stress-scenarios: stress-%: build
	$(BIN)/python -m tests.stress.$*

EXAMPLES ?= 300
stress-machine: build
	STRESS_EXAMPLES=$(EXAMPLES) $(BIN)/python -m tests.stress.sanitized \
	  -m pytest --quiet --numprocesses auto --timeout 1800 tests/stress/test_machine.py

stress-soak: build
	$(BIN)/python -m tests.stress.soak --seed $(SEED)

coverage: build .venv/group-coverage
	$(BIN)/python -m tests.measure

lint: build .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIOME) check --error-on-warnings
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)
	echo $(filter %.c,$(C_FILES)) | xargs -n 4 -P 4 sh -c '$(BIN)/clang-tidy --quiet "$$@" -- \
	  -std=c11 -D_GNU_SOURCE -Wall -Wextra -Icsrc -isystem $(PYTHON_HEADERS)' clang-tidy

format: .venv/group-lint
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(C_FILES)
	$(BIOME) check --write

bench: build .venv/group-bench
	$(BIN)/python -m benchmarks $(ONLY)

# Needs clang.
FUZZ_SECONDS ?= 300
fuzz:
	mkdir -p build/fuzz/corpus
	clang -std=c11 -D_GNU_SOURCE -DLG_CHECKED -g -O1 -pthread -Icsrc -fsanitize=fuzzer,address,undefined \
	  -fno-sanitize-recover=all -fno-sanitize-coverage=trace-cmp $(filter csrc/%.c,$(C_SOURCES)) \
	  $(filter-out %/seeded.c %/faulty_io.c,$(wildcard tests/stress/c/*.c)) \
	  -Wl,@tests/stress/c/wrapped.txt -o build/fuzz/target
	cd build/fuzz && ./target corpus -seed=$$(($(SEED) + 1)) -max_total_time=$(FUZZ_SECONDS) -max_len=96 \
	  -len_control=20 -entropic=0 -timeout=60

# Needs Linux and micromamba. ONLY="windows pyodide" picks platforms, PYTHONS="3.12 3.13" versions.
wheels: .venv/group-dist
	$(BIN)/python -m python.wheels $(if $(ONLY),--only $(ONLY)) $(if $(PYTHONS),--python $(PYTHONS))

# After `make wheels`. Needs Wine.
test-wheels: .venv/group-dist
	$(BIN)/python -m tests.wheels
	$(BIN)/python -m tests.windows

# Needs Linux and micromamba.
site: build
	$(BIN)/python -m playground

# Needs Chromium and Firefox, with their drivers.
test-site: site
	$(BIN)/pytest --numprocesses 2 --quiet tests/site

clean:
	rm -rf .venv build dist playground/node_modules python/*.egg-info python/loopglass/include python/loopglass/*.so
