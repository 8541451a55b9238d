"""The paper's one experiment: train a machine, and at several ages follow its chains."""

import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rbm_tutor import data, metrics
from rbm_tutor.data import Dataset
from rbm_tutor.experiments.experiment import Case, Job, Settings
from rbm_tutor.metrics.generation import shuffled
from rbm_tutor.models import BernoulliRBM
from rbm_tutor.training import CD, PCD, Rdm, Scheme, train

SCHEMES: dict[str, Callable[[int], Scheme]] = {"Rdm": Rdm, "CD": CD, "PCD": PCD}
PICTURES = 8


def cases(settings: Settings) -> list[Case]:
    """Each machine at each age, youngest first, so that a case goes on from the one before."""
    return [
        {"seed": seed, "scheme": scheme, "k": k, "age": age}
        for seed in settings["seeds"]
        for scheme, k, updates in settings["machines"]
        for age in [*(age for age in settings["ages"] if age < updates), updates]
    ]


def examples(job: Job) -> tuple[Dataset, Dataset | None]:
    """The training and the test set, prepared as in the paper."""
    settings = job.settings
    sets: list[Dataset]
    if settings["dataset"] is None:
        sets = [data.load(job.data, size=settings["size"], color=settings["colour"])]
        if sets[0].image_shape is None:
            raise ValueError(f"{job.data} must hold images: (n, height, width), or with 3 colours.")
        sets = list(sets[0].split(min(settings["examples"], len(sets[0])), seed=0))
    else:
        sets = [data.load(settings["dataset"], split) for split in ("train", "test")]
        sets = [sets[0][: settings["examples"]], sets[1][:1000]]
    if settings["threshold"] is not None:
        sets = [each.binarize(threshold=settings["threshold"]) for each in sets]
    return sets[0].to(job.device), sets[1].to(job.device) if sets[1:] else None


@lru_cache(maxsize=1)
def classifier(name: str, threshold: float | None, updates: int) -> metrics.ImageClassifier:
    """One judge for all the cases of an experiment."""
    images = data.load(name)
    images = images if threshold is None else images.binarize(threshold=threshold)
    return metrics.train_classifier(images, updates=updates, seed=0)


def run(job: Job) -> dict[str, Any]:
    """Train up to the case's age, and measure."""
    settings, generator = job.settings, job.generator
    scheme, k, age = (job.case[key] for key in ("scheme", "k", "age"))
    seen, unseen = examples(job)
    model = BernoulliRBM(seen.x.shape[1], settings["hidden"], seed=generator).to(job.device)
    train(
        model,
        seen.x,
        SCHEMES[scheme](k),
        updates=age,
        batch_size=settings["batch_size"],
        lr=settings["lr"],
        seed=int(torch.randint(2**31, (), generator=generator)),
        checkpoint=job.checkpoint.with_stem(f"{job.case['seed']}-{scheme}-{k}"),
        progress=job.progress,
    )
    oldest = [scheme, k, age] in settings["machines"]
    results = measure(job, model, seen, unseen, settings["longest" if oldest else "steps"])
    if not (oldest or settings["pictures_at_every_age"]):
        results = {name: x for name, x in results.items() if not isinstance(x, np.ndarray)}
    return results | ({"machine": model} if oldest and settings["keep_machines"] else {})


def measure(
    job: Job, model: BernoulliRBM, seen: Dataset, unseen: Dataset | None, steps: int
) -> dict[str, Any]:
    """The observables by generation time, the relaxation times, and some of the samples."""
    settings, generator, results = job.settings, job.generator, dict[str, Any]()
    judge, extractor = features(job, seen)
    log_z = None
    if settings["ais"]:
        chains, n_temperatures = settings["ais"]
        with warnings.catch_warnings():  # the record has the effective sample size itself
            warnings.simplefilter("ignore")
            ais: Any = metrics.log_partition(
                model,
                method="ais",
                chains=chains,
                n_temperatures=n_temperatures,
                base=seen.x,
                check=False,
                seed=generator,
            )
        log_z, results["ais_effective_size"] = ais.value, ais.effective_sample_size
        results["data_log_likelihood"] = -float(model.free_energy(seen.x).mean()) - ais.value

    common: dict[str, Any] = {"steps": steps, "image_shape": seen.image_shape, "seed": generator}
    test, n = None if unseen is None else unseen.x, settings["chains"]
    from_noise = metrics.follow_chains(
        model, n, seen.x, test=test, extractor=extractor, log_z=log_z, **common
    )
    results |= {"times": from_noise.times} | from_noise.values
    results |= {f"perfect_{name}": value for name, value in from_noise.perfect.items()}
    followed = {"noise": from_noise}
    if settings["waits"]:
        start = shuffled(seen.x, torch.Generator(job.device).manual_seed(0))[:n]
        only = ["second_moment", *(["spectrum"] if seen.image_shape else [])]
        followed["data"] = from_data = metrics.follow_chains(
            model, start, seen.x, only=only, **common
        )
        results |= {f"{name}_from_data": values for name, values in from_data.values.items()}
        settled = metrics.thermalization_time(model, from_noise.samples, from_data.samples)
        lags = metrics.log_times(settings["steps"])
        rho = metrics.two_time_autocorrelation(
            model, n // 2, waits=settings["waits"], lags=lags, seed=generator
        )
        results |= {"thermalisation": settled.value, "lags": lags, "rho": rho.tolist()}
        results["mixing"] = metrics.mixing_time(lags, rho[-1]).value

    for origin, generation in followed.items():
        states = [v.to(job.device) for v in generation.samples.values()]
        if origin == "noise":
            means = [float(model.energy(v, model.hidden_mean(v)).mean()) for v in (seen.x, *states)]
            results |= {"data_mean_energy": means[0], "mean_energy": means[1:]}
        if judge is not None and seen.y is not None and int(seen.y.max()) < 10:
            read = [judge.predict(v) for v in states]
            shares = [(y.bincount(minlength=10) / len(y)).tolist() for y in read]
            unchanged = [float((y == read[0]).float().mean()) for y in read]
            results |= {f"shares_from_{origin}": shares, f"unchanged_from_{origin}": unchanged}
        if seen.image_shape is not None:
            pictures = torch.stack([v[:PICTURES] for v in states])
            results[f"samples_from_{origin}"] = (255 * pictures).round().byte().cpu().numpy()
        elif origin == "noise":
            planes = [metrics.project(v, model) for v in (seen.x, *states)]
            results["projected_data"] = planes[0].half().cpu().numpy()
            results["projected_samples"] = torch.stack(planes[1:]).half().cpu().numpy()
    return results


def features(
    job: Job, seen: Dataset
) -> tuple[metrics.ImageClassifier | None, Callable[[Tensor], Tensor] | None]:
    """The classifier that reads the samples, and the Fréchet distance's features, if any."""
    settings, judge = job.settings, None
    if settings["judge_updates"]:
        judge = classifier(settings["dataset"], settings["threshold"], settings["judge_updates"])
        judge = judge.to(job.device)
    if settings["inception"] and seen.image_shape is not None:
        return judge, metrics.inception_extractor(seen.image_shape)
    return judge, None if judge is None else judge.embed
