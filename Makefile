PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# The tests start many processes, and each would compile torch anew.
unexport PYTHONDONTWRITEBYTECODE
data = $(addprefix $(WER_MONITOR_DATA)/,$1)
TRAIN = $(BIN)/wer-monitor train --overwrite --out models/bundled/$(@:model-%=%).onnx
# Only the standard library's types differ on Windows, so the second pass takes the files that use such a module.
SYSTEM_MODULES := os|sys|time|signal|socket|select|subprocess|asyncio|ctypes|resource|fcntl|termios|pwd|mmap|errno|stat|shutil|tempfile|pathlib|locale|threading|multiprocessing|platform|psutil
SYSTEM_FILES = $(shell grep -rlE --include='*.py' '^\s*(import|from) ($(SYSTEM_MODULES))\b' devices models offline monitor)

.PHONY: demo test fuzz lint models model-wearable model-eeg benchmark

demo: .venv/installed
	$(BIN)/wer-monitor demo --speed 15

test: .venv/installed-dev
	tests/isolated $(BIN)/pytest -q -n 2 --dist loadgroup $(TESTS)

# The parsers' properties on fresh random input, for some minutes.
fuzz: .venv/installed-dev
	tests/isolated $(BIN)/pytest -q -m hypothesis --hypothesis-profile long tests/test_any_input.py tests/devices/test_ble_packets.py tests/devices/test_e4_routes.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonplatform Linux
	$(BIN)/pyright --pythonplatform Windows $(SYSTEM_FILES)

# These need WER_MONITOR_DATA, the folder that holds the datasets.
models: model-wearable model-eeg model-voice-whisper model-voice-attributes

model-wearable: .venv/installed-dev
	$(TRAIN) wearable $(call data,wesad physionet-stress stress-predict)

model-eeg: .venv/installed-dev
	$(TRAIN) eeg $(call data,eegmat)

model-voice-%: .venv/installed-dev
	$(TRAIN) voice $(call data,crema-d ravdess emodb) --front-end $*

# This also needs WER_MONITOR_WHISPER, a folder with the model.safetensors of openai/whisper-base.
benchmark: .venv/installed-dev
	tests/isolated $(BIN)/python benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --no-compile -e ".[dev]"
	touch $@ .venv/installed
