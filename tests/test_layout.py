"""Imports run one way between the four folders, and in no circle between modules."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE, LAYERS = "wer_monitor", ["devices", "models", "offline", "monitor"]
ROOT = Path(__file__).parent.parent


def imports_in(node, package, on_loading=True):
    """Each dotted name that is imported, and whether that happens as the module loads."""
    match node:
        case ast.Import(names):
            yield from ((alias.name, on_loading) for alias in names)
        case ast.ImportFrom(module, names, level):
            source = resolve_name("." * level + (module or ""), package)
            yield from ((f"{source}.{alias.name}", on_loading) for alias in names)
        case ast.Call(ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(name), *_]):
            yield resolve_name(name, package), on_loading
    for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    put_off = node.body if for_types or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
    for child in ast.iter_child_nodes(node):
        yield from imports_in(child, package, on_loading and child not in put_off)


def own_imports(root):
    """For each module, the project's names that it imports."""
    found = {}
    for file in (file for layer in LAYERS for file in (root / layer).rglob("*.py")):
        *package, stem = PACKAGE, *file.relative_to(root).with_suffix("").parts
        names = imports_in(ast.parse(file.read_bytes()), ".".join(package))
        module = ".".join([*package, stem]).removesuffix(".__init__")
        found[module] = [(name, on_loading) for name, on_loading in names if name.startswith(f"{PACKAGE}.")]
    return found


def wrong_ways(imports):
    """In `monitor`, only a command may import `offline`, and only once it runs."""

    def allowed(module, name, on_loading):
        own, other = module.split(".")[1], name.split(".")[1]
        if (own, other) == ("monitor", "offline"):
            return module.startswith(f"{PACKAGE}.monitor.commands.") and not on_loading
        return LAYERS.index(other) <= LAYERS.index(own)

    return [(module, one[0]) for module, some in imports.items() for one in some if not allowed(module, *one)]


def circle(imports):
    """The modules of one, if there is any. Importing a module runs the packages that it lies in, too."""
    needs = {module: set() for module in imports}
    for module, some in imports.items():
        for parts in (name.split(".") for name, on_loading in some if on_loading):
            run = [name for end in range(len(parts)) if (name := ".".join(parts[: end + 1])) in imports]
            needs[module] |= {name for name in run if name == run[-1] or not f"{module}.".startswith(f"{name}.")}
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def planted(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return own_imports(Path())


def test_imports_run_one_way_and_in_no_circle():
    imports = own_imports(ROOT)
    assert ("wer_monitor.devices.events.Chunk", True) in imports["wer_monitor.models.engine"]
    assert wrong_ways(imports) == []
    assert circle(imports) is None


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("devices/a.py", "from ..models.engine import Engine"),
        ("devices/a.py", "from .. import models"),
        ("devices/ble/__init__.py", "from ...models import engine"),
        ("models/a.py", "import numpy, wer_monitor.offline.jobs as jobs"),
        ("models/a.py", "from wer_monitor import offline"),
        ("models/a.py", "if TYPE_CHECKING:\n  from wer_monitor.monitor.run import Options"),
        ("offline/eeg/a.py", "class A:\n  def b(self):\n    from ...monitor import run"),
        ("offline/a.py", "run = importlib.import_module('..monitor.run', __package__)"),
        ("monitor/a.py", "def b():\n  from ..offline import jobs"),
        ("monitor/commands/a.py", "from ...offline import jobs"),
    ],
)
def test_a_wrong_way_is_caught(file, text):
    assert len(wrong_ways(planted({file: text}))) == 1


@pytest.mark.parametrize(
    ("back", "caught"),
    [
        ({"models/b.py": "from .a import A"}, True),
        ({"models/b.py": "try:\n  import wer_monitor.models.c\nfinally: pass", "models/c.py": "from . import a"}, True),
        (
            {
                "models/b.py": "from .eeg.c import C",
                "models/eeg/c.py": "",
                "models/eeg/__init__.py": "from ..a import A",
            },
            True,
        ),
        ({"models/b.py": "from . import NAME", "models/__init__.py": "from . import a"}, True),
        ({"models/b.py": "", "models/__init__.py": "from . import a"}, False),
        ({"models/b.py": "def later():\n  from .a import A\nif TYPE_CHECKING:\n  from .a import A"}, False),
    ],
)
def test_a_circle_is_caught_only_if_it_closes_on_loading(back, caught):
    assert bool(circle(planted({"models/a.py": "from . import b", **back}))) == caught
