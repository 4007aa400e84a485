# make            builds build/natal
# make demo       runs an adaptive blast wave and draws it
# make python     builds the Python package in build/python
# make wheel      builds a wheel for other machines, in dist
# make test       runs every test
# make test-quick leaves out the tests that are marked as slow
# make test-gpu   runs the solvers' tests on the GPU, and fails if there is none
# make lint       checks format and style, and the manual's links
# make manual     builds the manual as a site, in build-manual
# Each installs what it lacks. OPTIONS goes to CMake, e.g. make OPTIONS=-DNATAL_MPI=OFF.

BUILD ?= build
JOBS ?= $(shell env -u OMP_NUM_THREADS nproc)
OPTIONS ?=

CTEST = OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive ctest --test-dir $(BUILD) -j $(JOBS) --timeout 600 --output-on-failure
# A file's tests stay in one process, since they share runs and builds. More than four processes could fill a small GPU.
PYTEST = NATAL=$(abspath $(BUILD))/natal .venv/bin/pytest -q -n $(JOBS) --maxprocesses 4 --dist loadfile

.PHONY: all configure demo python wheel test-programs test test-quick test-gpu lint manual format clean

all: configure
	cmake --build $(BUILD) -j $(JOBS) --target natal

configure:
	@scripts/install-packages build
	cmake -S . -B $(BUILD) -G Ninja -DNATAL_TESTS=OFF $(OPTIONS)

demo: all
	@scripts/demo $(BUILD)/natal

python: .venv/installed
	$(MAKE) configure
	cmake --build $(BUILD) -j $(JOBS) --target natal _core

wheel: .venv/installed
	@scripts/install-packages build
	scripts/build-wheel $(BUILD)-portable $(OPTIONS)

test-programs: .venv/installed
	@scripts/install-packages build test
	cmake -S . -B $(BUILD) -G Ninja -DNATAL_TESTS=ON $(OPTIONS)
	cmake --build $(BUILD) -j $(JOBS)

test: test-programs
	$(CTEST)
	$(PYTEST) -m "not crowded"
	$(PYTEST) -m crowded -n 0

test-quick: test-programs
	$(CTEST)
	$(PYTEST) -m "not slow"

test-gpu: test-programs
	NATAL_DEVICE=gpu $(PYTEST) --ignore tests/install --ignore tests/io --ignore tests/view/test_page.py
	$(CTEST)

manual: .venv/installed
	.venv/bin/mkdocs build --strict

lint: manual
	@scripts/install-packages build test lint
	scripts/lint $(BUILD)-lint

format: .venv/installed
	git ls-files -co --exclude-standard '*.cpp' '*.hpp' '*.cu' '*.cuh' '*.h' '*.c' | xargs clang-format -i
	.venv/bin/ruff format -q

clean:
	rm -rf $(BUILD) $(BUILD)-lint $(BUILD)-wheel $(BUILD)-portable build-manual

.venv/installed: tests/requirements.txt
	@scripts/install-packages test
	python3 -m venv .venv
	.venv/bin/pip install -q -r $<
	touch $@
