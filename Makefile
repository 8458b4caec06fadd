# A thin front to the CMake presets.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

.PHONY: all setup configure test test-python demo bench install tarball wheel lint clean

all: configure
	cmake --build --preset default --target src/all

setup:
	@scripts/setup

configure: setup
	@test -e build/build.ninja || cmake --preset default

test: configure
	@scripts/setup test
	cmake --build --preset default
	ctest --preset default --parallel $(JOBS)

test-python: all
	scripts/test-python $(PYTEST)

demo: all
	@scripts/demo

bench: all
	python3 -m bench $(BENCH)

install: all
	cmake --install build --prefix "$(PREFIX)"

tarball: all
	cpack --config build/CPackConfig.cmake -B build/packages

wheel: setup
	python3 -m venv .tools/python
	.tools/python/bin/python -m pip wheel --disable-pip-version-check --no-deps --wheel-dir build/packages .

lint: all
	scripts/lint

clean:
	rm -rf build
