"""Writes ``files``. It was run once, with version 0.1.0 installed: the files are that version's."""

import dataclasses
import importlib
import inspect
import json

import torch
from cases import FILES, MODELS, RESULTS, RUNS, described, run
from safetensors.torch import save_file

import rbm_tutor as rt
from rbm_tutor.experiments import reproduce

PACKAGES = ["data", "metrics", "theory", "sampling", "training", "models", "figures", "classroom"]
IMPORTED_BY_CHAPTERS = {
    "figures.frame": ["build", "pack"],
    "figures.live": ["lattice_data", "machine_data"],
    "metrics.annealing": ["anneal"],
    "sampling.metropolis": ["sweep"],
    "sampling.wolff": ["cluster_move"],
}


def parameters(function):
    """Each as it is written, such as ``"k=1"``, with ``"*"`` before the keyword-only ones."""
    words = []
    for p in inspect.signature(function).parameters.values():
        if p.kind is p.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            words.append(p.name if p.default is p.empty else f"{p.name}={p.default!r}")
    return words


def members(kind):
    """What the package's own classes give to ``kind``."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("rbm_tutor")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def api():
    """The parameters of every function, class and method. Other names have None."""
    modules = {"rbm_tutor": rt.__all__}
    for name in [*PACKAGES, "experiments"]:
        modules[f"rbm_tutor.{name}"] = importlib.import_module(f"rbm_tutor.{name}").__all__
    modules |= {f"rbm_tutor.{name}": names for name, names in IMPORTED_BY_CHAPTERS.items()}
    found, seen = {}, set()
    for module, names in modules.items():
        for name in names:
            value, path = getattr(importlib.import_module(module), name), f"{module}:{name}"
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            found[path] = parameters(value) if callable(value) and not is_error else None
            if inspect.isclass(value) and value not in seen:
                seen.add(value)
                fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
                for member in {*members(value)} - {field.name for field in fields}:
                    method = getattr(value, member)
                    is_method = inspect.isfunction(method)
                    found[f"{path}.{member}"] = parameters(method) if is_method else None
    return found


if __name__ == "__main__":
    lines = (f"{json.dumps(path)}: {json.dumps(words)}" for path, words in sorted(api().items()))
    (FILES / "api.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    values = {name: torch.as_tensor(result()) for name, result in RESULTS.items()}
    for name, make in MODELS.items():
        rt.save(make(), FILES / f"model-{name}.safetensors")
        values |= {f"{name}/{key}": value for key, value in described(make()).items()}
    for name in RUNS:
        model, _ = run(name, FILES / f"checkpoint-{name}.safetensors", 4)
        values |= {f"run {name}/{key}": p.detach() for key, p in model.named_parameters()}
    save_file({k: v.clone().contiguous() for k, v in values.items()}, FILES / "values.safetensors")
    reproduce("dreaming-capacity", FILES, scale="tiny", progress=False)
