PYTHON ?= python3
# The variable lets pyenv find it, in spite of .python-version.
NEWEST_PYTHON ?= PYENV_VERSION=3.15 python3.15
PYTEST = pytest -q -n auto --dist worksteal

.PHONY: run test test-slow lint test-oldest test-newest test-full test-clients docs test-docs bench notebooks

run: .venv/ready
	.venv/bin/randomwalk run n-step-td bandit

test: .venv/ready-test
	.venv/bin/$(PYTEST) -m "not slow"

test-slow: .venv/ready-test
	.venv/bin/$(PYTEST) -m slow

lint: .venv/ready-test
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

# The environments and the agents' use of them, on the oldest Gymnasium that is supported.
test-oldest: .venv-oldest/ready
	.venv-oldest/bin/pytest -q tests/envs tests/test_exact.py tests/learners/test_episode_ends.py \
		tests/running/test_train.py tests/test_scores.py tests/probes

# The engine reads bytecode, which changes with each Python.
test-newest: .venv-newest/ready
	.venv-newest/bin/$(PYTEST)

# What needs PyTorch: the neural bandit, and every notebook from top to bottom.
test-full: .venv-full/ready
	.venv-full/bin/pytest -q tests/with_torch

test-clients: .venv-clients/ready
	.venv-clients/bin/pytest -q tests/clients

# The manual and the reference. A broken link or an undocumented name is a warning, and so fails.
docs: .venv-docs/ready
	rm -rf build/site docs/reference
	.venv-docs/bin/sphinx-build --quiet --fail-on-warning --conf-dir docs . build/site
	cp build/site/README.html build/site/index.html
	@echo "Open build/site/index.html"

test-docs: .venv-docs/ready
	.venv-docs/bin/pytest -q tests/with_sphinx

bench: .venv-bench/ready
	.venv-bench/bin/python benchmarks/run.py $(PARTS)

notebooks: .venv-full/ready
	.venv-full/bin/jupyter lab --config=notebooks/.jupyter.py

# Makes the target's virtual environment, and installs the arguments into it.
install = $(PYTHON) -m venv $(@D) && $(@D)/bin/pip install -q $(1)

.venv/ready: pyproject.toml
	$(call install,-e .)
	touch $@

.venv/ready-test: .venv/ready
	.venv/bin/pip install -q -e ".[test,lint]"
	touch $@

.venv-oldest/ready: pyproject.toml
	$(call install,-e . pytest hypothesis gymnasium==1.1.0)
	touch $@

.venv-newest/ready: override PYTHON = $(NEWEST_PYTHON)
.venv-newest/ready: pyproject.toml
	$(call install,-e ".[test]")
	touch $@

.venv-full/ready: pyproject.toml
	$(call install,-e ".[notebooks]" pytest hypothesis)
	touch $@

.venv-clients/ready: pyproject.toml tests/clients/requirements.txt
	$(call install,-e ".[torch]" -e ".[video]" pytest hypothesis -r tests/clients/requirements.txt)
	touch $@

.venv-docs/ready: pyproject.toml
	$(call install,-e ".[docs]" pytest hypothesis)
	touch $@

# gymnax and bettermdptools would hold back JAX and Gymnasium, and run without their pins.
.venv-bench/ready: pyproject.toml benchmarks/requirements.txt
	$(call install,-e . -r benchmarks/requirements.txt)
	$(@D)/bin/pip install -q --no-deps --ignore-requires-python bettermdptools gymnax
	touch $@
