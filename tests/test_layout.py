import re
from pathlib import Path

LAYERS = ["devices", "models", "offline", "monitor"]
ROOT = Path(__file__).parent.parent


def test_imports_run_one_way():
    for rank, layer in enumerate(LAYERS):
        for file in (ROOT / layer).rglob("*.py"):
            dots = len(file.relative_to(ROOT).parts)
            imported = set(re.findall(rf"from \.{{{dots}}}(\w+)", file.read_text("utf-8")))
            allowed = set(LAYERS[:rank]) - ({"offline"} if file.parent.name != "commands" else set())
            assert imported <= allowed, file
