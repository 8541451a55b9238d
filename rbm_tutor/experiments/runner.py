"""Running an experiment case by case, so that an interruption loses little."""

import copy
import io
import json
import platform
import shutil
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rbm_tutor import _checks
from rbm_tutor._atomic import clear_partials, write_whole
from rbm_tutor._device import usable
from rbm_tutor.experiments.catalogue import EXPERIMENTS
from rbm_tutor.experiments.experiment import SCALES, Case, Experiment, Job
from rbm_tutor.experiments.records import FORMAT_VERSION, Record, load_record, read_json
from rbm_tutor.models import Model
from rbm_tutor.storage import files
from rbm_tutor.training import DivergenceError

DIFFERENCES = {
    "tiny": "Only a check that the experiment runs. Its numbers mean nothing.",
    "paper": "The paper's settings, as far as its text gives them.",
}


def reproduce(
    name: str,
    output: files.PathLike,
    *,
    scale: str = "recorded",
    device: torch.device | str | None = None,
    data: files.PathLike | None = None,
    progress: bool = True,
) -> Record:
    """Run an experiment, or what is left of it, and write its record into ``output/name``.

    Args:
        name: One of those that ``rbm-tutor reproduce`` lists.
        output: A folder. What an interrupted call has left there is taken up.
        scale: ``"tiny"`` takes seconds, ``"recorded"`` is the book's and ``"paper"`` wants a GPU.
        device: By default, CUDA if it is there.
        data: For CelebA and smallNORB, your own copy: a folder of images, or a file of an array.
        progress: Show progress and the time left.
    """
    from tqdm.auto import tqdm

    _checks.one_of("The experiment's name", name, EXPERIMENTS)
    _checks.one_of("scale", scale, SCALES)
    experiment, device = EXPERIMENTS[name], usable(device)
    settings, own = experiment.scales[scale], own_data(experiment, data)
    settings = {**settings, "data": own} if own else settings
    header = {"format_version": FORMAT_VERSION, "name": name, "scale": scale, "settings": settings}
    folder = _checks.path("output", output) / name
    final, unfinished = folder / "record.json", folder / "unfinished"
    for path in (final, unfinished / "header.json"):
        if path.exists() and not json.loads(json.dumps(header)).items() <= read_json(path).items():
            raise ValueError(
                f"{folder} holds a run with another scale or other settings. "
                "Choose another output folder, or delete that one."
            )
    if final.exists():
        return tidied(name, folder)
    if not (unfinished / "header.json").exists():
        write_whole(unfinished / "header.json", json.dumps(header).encode())

    cases = experiment.cases(settings)
    done: list[Case] = []
    while (path := unfinished / f"{len(done)}.json").exists():
        done.append(read_json(path))
    left = cases[len(done) :]
    bar = {"total": len(cases), "initial": len(done), "unit": "run", "smoothing": 0}
    for case in tqdm(left, name, disable=not progress, **bar):
        path = unfinished / f"{len(done)}.json"
        generator = torch.Generator().manual_seed(case["seed"])
        checkpoint, earlier = path.with_suffix(".safetensors"), [part["run"] for part in done]
        job = Job(case, settings, generator, device, checkpoint, earlier, progress, own)
        done.append(run_case(experiment, job, folder))
        write_whole(path, json.dumps(done[-1]).encode())
        checkpoint.unlink(missing_ok=True)

    summary = header | {
        "difference": DIFFERENCES.get(scale, experiment.difference),
        "hardware": sorted({part["hardware"] for part in done}),
        "cpu_seconds": round(sum(part["cpu_seconds"] for part in done), 1),
        "wall_seconds": round(sum(part["wall_seconds"] for part in done), 1),
    }
    # One line a run, so that the file can be read and compared.
    lines = [f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in summary.items()]
    runs = ",\n".join(json.dumps(part["run"]) for part in done)
    write_whole(final, f'{{\n{"".join(lines)}"runs": [\n{runs}\n]\n}}\n'.encode())
    return tidied(name, folder)


def tidied(name: str, folder: Path) -> Record:
    """The finished record, once its working files and those of any killed write are gone."""
    record = load_record(name, folder.parent)
    shutil.rmtree(folder / "unfinished", ignore_errors=True)
    clear_partials(folder)
    return record


def own_data(experiment: Experiment, data: files.PathLike | None) -> str:
    """The full path of the reader's data set, which an experiment either needs or does not take."""
    if not experiment.needs_data:
        if data is not None:
            raise ValueError(f"{experiment.name} has its own data set. Leave out --data.")
        return ""
    if data is None or not (path := _checks.path("data", data)).exists():
        missing = "" if data is None else f", and {data} is not there"
        raise ValueError(
            f"{experiment.name} needs your own copy of its images{missing}. "
            "Pass a folder of images, or a .npy file, as --data."
        )
    return str(path.resolve())


def run_case(experiment: Experiment, job: Job, folder: Path) -> dict[str, Any]:
    """The run, with its cost. Training that diverges is a result too."""
    cpu, wall = time.process_time(), time.perf_counter()
    try:
        with torch.no_grad():
            results = experiment.run(job)
    except DivergenceError as error:
        results = {"diverged": str(error)}
    stem = "_".join(map(str, job.case.values()))
    kept = {name: keep(value, folder, stem, name) for name, value in results.items()}
    return {
        "run": job.case | kept,
        "hardware": hardware(job.device),
        "cpu_seconds": time.process_time() - cpu,
        "wall_seconds": time.perf_counter() - wall,
    }


def keep(value: Any, folder: Path, stem: str, name: str) -> Any:
    """What stands for a result in the record: numbers to five digits, or the name of a file."""
    if isinstance(value, Model):
        path = folder / f"{name}_{stem}.safetensors"
        files.save(copy.deepcopy(value).half(), path)
        return path.name
    if isinstance(value, np.ndarray):
        path = folder / f"{name}_{stem}.npz"
        np.savez_compressed(content := io.BytesIO(), **{name: value})  # type: ignore[arg-type]
        write_whole(path, content.getvalue())
        return path.name
    if isinstance(value, list):
        return [keep(entry, folder, stem, name) for entry in value]
    return float(f"{value:.5g}") if isinstance(value, float) else value


def hardware(device: torch.device) -> str:
    """The processor, the number of threads and torch's version."""
    name = platform.processor() or platform.machine()
    if device.type == "cuda":
        name = torch.cuda.get_device_name(device)
    elif (info := Path("/proc/cpuinfo")).exists():
        models = (line for line in info.read_text().splitlines() if line.startswith("model name"))
        name = next(models, name).split(": ")[-1]
    return f"{name} ({device.type}), threads: {torch.get_num_threads()}, torch {torch.__version__}"
