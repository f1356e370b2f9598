PYTHON ?= python3
BIN := .venv/bin
DATASETS = $(addprefix $(WER_MONITOR_DATA)/,wesad physionet-stress stress-predict)

.PHONY: demo test lint model benchmark

demo: .venv/installed
	$(BIN)/wer-monitor demo --speed 15

test: .venv/installed-dev
	tests/isolated $(BIN)/pytest -q -n 2 --dist loadgroup

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonplatform Linux
	$(BIN)/pyright --pythonplatform Windows

# These two need WER_MONITOR_DATA, the folder that holds the datasets.
model: .venv/installed-dev
	$(BIN)/wer-monitor train wearable $(DATASETS) --out models/bundled/wearable.onnx --overwrite

benchmark: .venv/installed-dev
	$(BIN)/python benchmarks/wearable.py $(WER_MONITOR_DATA)/wesad/S2/S2_E4_Data

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[dev]"
	touch $@ .venv/installed
