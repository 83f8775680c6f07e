# Each target sets up what it needs, in a virtual environment. `make help` lists them.

VENV ?= .venv
# The pinned torch, MaterialX and pi-heif have no wheels for a newer Python than the one in .python-version.
PYTHON ?= python$(shell cat .python-version)
# Blender's package has wheels for one Python only. pyenv runs a second version only when it is named.
BLENDER_PYTHON ?= PYENV_VERSION=3.13 python3.13
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt

# Debian's packages. Dr.Jit loads the system's LLVM, and torch.compile calls a C++ compiler.
OPENGL = libegl1 libgl1 libgl1-mesa-dri libglx-mesa0
BLENDER = libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxt6
FOR_TESTS = $(OPENGL) $(BLENDER) xvfb xdotool glslang-tools spirv-cross chromium chromium-driver fonts-dejavu-core
FOR_BENCHMARKS = $(OPENGL) libllvm19 g++ xvfb xdotool
SYSTEM = sh scripts/system_packages.sh

# Every benchmark runs under one of three targets. `make benchmark BENCHMARKS=speed` runs one.
SCRIPTS = $(basename $(notdir $(shell grep -l '^def main' benchmarks/*.py)))
CONFORMANCE = $(filter conformance%,$(SCRIPTS))
BENCHMARKS = $(filter-out conformance% gpu_check,$(SCRIPTS))

.PHONY: help demo test lint check-install benchmark conformance gpu-check assets

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1|\2/p' Makefile | awk -F'|' '{printf "%-20s %s\n", $$1, $$2}'

demo: $(VENV)/.base ## compose a material for a photograph, and fit a rendered sample; needs no OpenGL
	$(BIN)/shaderfit material assets/rock.jpg --out out/rock
	@echo
	$(BIN)/shaderfit fit assets/brick.png --shader brick --out out/brick
	@echo
	@echo "Each target is beside its fit in out/rock/compare.png and out/brick/compare.png."
	@echo "To use the shaderfit command yourself, run: source $(BIN)/activate"

# The tests hold the compiler to Mesa's software OpenGL more closely than GLSL asks of a driver, so they use it
# even where there is a GPU.
MESA = $(wildcard /usr/share/glvnd/egl_vendor.d/50_mesa.json)
SOFTWARE = LIBGL_ALWAYS_SOFTWARE=1 $(if $(MESA),__EGL_VENDOR_LIBRARY_FILENAMES=$(MESA))

# One process to a core, so one thread to a process. Many tests start Python, which may be set to keep no bytecode.
test: $(VENV)/.engines ## run the tests; a missing tool or OpenGL is a failure, not a skip
	@$(SYSTEM) $(FOR_TESTS)
	$(BIN)/python -m compileall -q src harness
	$(SOFTWARE) SHADERFIT_TEST_ALL=1 OMP_NUM_THREADS=1 LP_NUM_THREADS=1 $(BIN)/python -m pytest \
		--numprocesses auto --maxprocesses 8 --dist loadfile --no-loadscope-reorder --durations 20 $(ARGS)

lint: $(VENV)/.all ## ruff on everything; strict mypy and the layers on src/
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-install: $(VENV)/.base ## install a wheel and a git URL elsewhere, and use them without OpenGL
	$(BIN)/python scripts/check_install.py

benchmark: $(VENV)/.benchmark ## measure the figures in the docs (slow)
	@$(SYSTEM) $(FOR_BENCHMARKS)
	$(BIN)/python -m benchmarks $(BENCHMARKS) $(ARGS)

conformance: $(VENV)/.engines ## compare the compiler with OpenGL, and exports with their hosts (slow)
	@$(SYSTEM) $(FOR_TESTS)
	$(BIN)/python -m benchmarks $(CONFORMANCE) $(ARGS)

gpu-check: $(VENV)/.base ## check and time the CUDA back end on an NVIDIA GPU; writes out/gpu-check.md
	$(BIN)/python -m benchmarks gpu_check $(ARGS)

assets: $(VENV)/.all ## render the sample targets and the docs' pictures again
	@$(SYSTEM) $(FOR_TESTS)
	$(BIN)/python scripts/make_assets.py
	$(BIN)/python scripts/make_gallery.py
	$(BIN)/python scripts/make_pictures.py

$(VENV)/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c '' || { echo "Install $(PYTHON), or give its path: make PYTHON=/path/to/python" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || $(SYSTEM) $(notdir $(PYTHON))-venv
	@$(BIN)/python -m pip --version >/dev/null 2>&1 || $(PYTHON) -m venv $(VENV)
	@echo "Installing torch and shaderfit; the first time takes a minute or more."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.all: $(VENV)/.base
	$(INSTALL) --editable '.[test,lint]'
	@touch $@

# The hosts of exported materials. Blender has an environment of its own, and wheels for few machines.
$(VENV)/.engines: $(VENV)/.all
	@node -e 'process.exit(+(parseInt(process.versions.node) < 26))' || { echo "The tests need Node.js 26." >&2; exit 1; }
	npm install --silent --no-audit --no-fund --prefix $(VENV) three@0.188.0
	$(BLENDER_PYTHON) -m venv $(VENV)/bpy && \
		$(VENV)/bpy/bin/python -m pip install --disable-pip-version-check --quiet --no-compile bpy==5.3.1 || \
		{ rm -rf $(VENV)/bpy; echo "bpy does not install here, so Blender's test will be skipped." >&2; }
	@touch $@

$(VENV)/.benchmark: $(VENV)/.all
	$(INSTALL) --editable '.[benchmark]'
	@touch $@
