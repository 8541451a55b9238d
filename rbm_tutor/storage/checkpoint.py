"""The whole state of a training run on disk, so that it can stop and go on as if it never had."""

import copy
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from torch import Tensor

from rbm_tutor import _checks
from rbm_tutor._atomic import clear_partials
from rbm_tutor._interrupts import wholly
from rbm_tutor.models import Machine
from rbm_tutor.storage import files

# Where the run began that each living model was last part of. After Ctrl-C a model is ahead of
# its checkpoint, and like neither that nor its start, but it still belongs to the run.
ORIGINS: WeakKeyDictionary[Machine, str | None] = WeakKeyDictionary()


class Checkpoint:
    """A file for the run of ``model`` whose settings are the ``recipe``."""

    def __init__(self, path: Path, model: Machine, recipe: dict[str, Any]) -> None:
        self.path, self.model = path, model
        self.recipe = {"model": f"{model!r} in {model.dtype}", **recipe}
        self.origin: str | None = files.checksum(model.state_dict(), {})

    def begin(self, history: Any, updates: int) -> None:
        """Put the model and its ``history`` into the saved state, if there is one."""
        exists = self.path.exists()
        state = self.resume(history, updates) if exists else self.model.state_dict()
        if history.state.age < updates:  # find out now, not after an hour, if it can be written
            self.save(history, state)
        if exists:
            wholly(lambda: self.model.load_state_dict(state))
        ORIGINS[self.model] = self.origin
        clear_partials(self.path)

    def save(self, history: Any, parameters: Mapping[str, Tensor] | None = None) -> None:
        """Write the model, or these ``parameters`` of it, with its ``history``."""
        state = history.state
        tensors = {"generator": state.generator.get_state(), **state.memory}
        tensors |= files.prefixed(parameters or {}, "model")
        if state.chains is not None:
            tensors["chains"] = state.chains
        for age, snapshot in history.snapshots.items():
            tensors |= files.prefixed(snapshot.state_dict(), f"snapshot/{age}")
        training = {
            "age": state.age,
            "recipe": self.recipe,
            "origin": self.origin,
            "generator_device": state.generator.device.type,
            "ages": history.ages,
            "values": history.values,
            "snapshots": list(history.snapshots),
            "stopped": history.stopped,
        }
        files.write(self.path, self.model, tensors, {"training": json.dumps(training)})

    def resume(self, history: Any, updates: int) -> dict[str, Tensor]:
        """Fill ``history`` from the file, and return the model's saved parameters."""
        path, model, state = self.path, self.model, history.state
        tensors, metadata = files.read(path)
        if "training" not in metadata:
            raise ValueError(f"{path} is a saved model, not a checkpoint. Choose another path.")
        with files.damage_named(path):
            saved = json.loads(metadata["training"])
            if metadata["format_version"] == "1":
                saved = self.upgraded(saved, metadata)
            age = _checks.count("age", saved["age"], minimum=0)
            differences = [
                f"{name} was {before} and is now {self.recipe[name]}"
                for name, before in saved["recipe"].items()
                if before != self.recipe[name]
            ]
        if differences:
            raise ValueError(
                f"{path} belongs to another run: {'; '.join(differences)}. "
                "Use the same settings, or another checkpoint path."
            )
        if age > updates:
            raise ValueError(f"{path} has had {age} updates, more than updates={updates}.")

        def copy_from(prefix: str) -> Machine:
            copied = copy.deepcopy(model).cpu()
            copied.load_state_dict(files.section(tensors, prefix))
            return copied

        with files.damage_named(path):
            parameters = copy_from("model").state_dict()
            history.snapshots = {kept: copy_from(f"snapshot/{kept}") for kept in saved["snapshots"]}
            history.ages, history.values = saved["ages"], saved["values"]
            history.stopped, state.age = saved["stopped"], age
            state.chains = model.as_visible(tensors["chains"]) if age else None
            for name in state.memory if age else ():
                state.memory[name].copy_(tensors[name])
            if saved["generator_device"] == state.generator.device.type:
                state.generator.set_state(tensors["generator"])
            else:  # CPUs and GPUs have different generators: go on with a new stream
                state.generator.manual_seed(int(files.fingerprint(tensors["generator"]), 16))
            origin = saved["origin"]
        known = origin, files.checksum(parameters, {})
        if origin and self.origin not in known and ORIGINS.get(model) != origin:
            _checks.warn(
                f"{path} holds a run that began from other parameters than this model has. The "
                f"saved ones, {age} updates old, now replace them. To train this model, choose "
                "another checkpoint path; to go on quietly, make the model from the same seed."
            )
        self.origin = origin
        return parameters

    def upgraded(self, saved: dict[str, Any], metadata: Mapping[str, str]) -> dict[str, Any]:
        """A version 1 run, with what that version took for granted."""
        old = saved["recipe"]
        recipe = {"weights": None, "chains": old["batch_size"], "adam": False} | old
        # A subclass may print differently now, so its name, settings and dtype stand for it.
        settings = json.loads(metadata["settings"]).items()
        now = json.loads(files.settings_of(self.model)).items()
        same_kind = metadata["kind"] == type(self.model).__name__
        if same_kind and settings <= now and old["model"].endswith(str(self.model.dtype)):
            recipe["model"] = self.recipe["model"]
        return saved | {"recipe": recipe, "origin": None, "stopped": False}
