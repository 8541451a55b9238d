"""Every name, argument and flag of version 0.1.0 is still accepted."""

import inspect
import json
from pathlib import Path
from pkgutil import resolve_name

import pytest
from released.cases import FILES, MODELS

from rbm_tutor.cli import main, parser

API = json.loads((FILES / "api.json").read_text())
# What was an attribute of a class may now be one of its instances.
INSTANCES = {type(model): model for model in (make() for make in MODELS.values())}


def faults(path, words):
    owner, _, member = path.rpartition(".")
    if words is None and ":" in owner:
        kind = resolve_name(owner)
        instance = next((x for x in INSTANCES.values() if isinstance(x, kind)), None)
        if not (hasattr(kind, member) or hasattr(instance, member)):
            yield "is gone"
        return
    value = resolve_name(path)
    if words is None:
        return
    signature = inspect.signature(value)
    defaults = dict(word.partition("=")[::2] for word in words if word != "*")
    positional = list(defaults)[: words.index("*") if "*" in words else None]
    signature.bind(**dict.fromkeys(defaults))
    signature.bind(**{name: None for name, default in defaults.items() if not default})
    for name, given in signature.bind_partial(*positional).arguments.items():
        if isinstance(given, str) and given != name:
            yield f"has {name} in the place of {given}"
    for name, now in signature.parameters.items():
        # A default that is an object is printed with its address.
        if defaults.get(name, "<")[:1] not in "<" and repr(now.default) != defaults[name]:
            yield f"has {name}={now.default!r}, which was {defaults[name]}"


@pytest.mark.parametrize("group", sorted({path.partition(":")[0] for path in API}))
def test_every_name_takes_the_same_arguments(group):
    found = []
    for path in (path for path in API if path.partition(":")[0] == group):
        try:
            found += [f"{path} {fault}" for fault in faults(path, API[path])]
        except (AttributeError, ImportError, TypeError) as error:
            found.append(f"{path}: {error}")
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("words", "fault"),
    [
        (["dim=2", "size"], "has size in the place of dim"),
        (["size", "dim=3"], "has dim=2, which was 3"),
    ],
)
def test_a_changed_signature_would_be_noticed(words, fault):
    assert fault in faults("rbm_tutor:Ising", words)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("notebooks here", {"folder": Path("here"), "student": False}),
        ("notebooks here --student", {"student": True}),
        ("reproduce", {"name": None, "scale": "recorded", "quiet": False}),
        (
            "reproduce x --scale paper --device cpu",
            {"name": "x", "scale": "paper", "device": "cpu"},
        ),
        ("reproduce x --scale tiny --quiet", {"scale": "tiny", "quiet": True}),
        ("reproduce x --output out --data mine", {"output": Path("out"), "data": Path("mine")}),
    ],
)
def test_the_command_takes_the_same_flags(line, options):
    assert options.items() <= vars(parser().parse_args(line.split())).items()


def test_the_command_gives_its_version_and_lists_the_experiments(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert main(["reproduce"]) == 0
    printed = capsys.readouterr().out
    assert printed[0].isdigit()
    assert {"dreaming-capacity", "dreaming-features", "memory-mnist"} <= set(printed.split())
