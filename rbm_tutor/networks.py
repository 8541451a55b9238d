"""Networks that judge samples independently of any RBM: a small one, and that of the FID."""

import math
from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

from rbm_tutor import _checks
from rbm_tutor._pairs import as_planes, labelled_images
from rbm_tutor._random import Seed, as_generator
from rbm_tutor.data import Dataset


class ImageClassifier(nn.Module):
    """Two convolutions and two dense layers. Make one with :func:`train_classifier`."""

    def __init__(self, image_shape: tuple[int, ...], n_labels: int) -> None:
        super().__init__()
        self.image_shape = image_shape
        height, width = ((side + 3) // 4 for side in image_shape[:2])
        self.features = nn.Sequential(
            nn.Conv2d(math.prod(image_shape[2:]), 16, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.Conv2d(16, 32, 5, stride=2, padding=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * height * width, 64),
            nn.ReLU(),
        )
        self.readout = nn.Linear(64, n_labels)

    def forward(self, x: Tensor) -> Tensor:
        """A score for each label, ``(n, n_labels)``, from rows of pixels."""
        return self.readout(self.embed(x))

    def embed(self, x: Tensor) -> Tensor:
        """The last hidden layer, ``(n, 64)``: an extractor for :func:`frechet_distance`."""
        return self.features(as_planes(x, self.image_shape).to(self.readout.weight))

    @torch.no_grad()
    def predict(self, x: Tensor) -> Tensor:
        """The best label for each row, ``(n,)``."""
        return torch.cat([self(part).argmax(1) for part in _checks.tensor("x", x).split(1000)])


@torch.enable_grad()
def train_classifier(data: Dataset, *, updates: int = 1500, seed: Seed = None) -> ImageClassifier:
    """Train a classifier on labelled images, on their device."""
    images, y = labelled_images(data)
    generator, updates = as_generator(seed), _checks.count("updates", updates)
    with torch.random.fork_rng(devices=[]):  # torch's layers start from the global generator
        torch.default_generator.manual_seed(int(torch.randint(2**62, (), generator=generator)))
        network = ImageClassifier(tuple(images.shape[1:]), int(y.max()) + 1).to(images.device)
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, total_steps=updates)
    for _ in range(updates):
        rows = torch.randint(len(data), (64,), generator=generator).to(images.device)
        # A digit moved by a pixel or two is the same digit, and a new example for free.
        shift = torch.randint(-2, 3, (2,), generator=generator).tolist()
        scores = network(images[rows].roll(shift, (1, 2)).flatten(1))
        optimizer.zero_grad()
        nn.functional.cross_entropy(scores, y[rows]).backward()
        optimizer.step()
        schedule.step()
    return network.eval()


def inception_extractor(
    image_shape: Sequence[int], *, weights: Mapping[str, Tensor] | None = None
) -> Callable[[Tensor], Tensor]:
    """From rows to the 2,048 features of Inception v3, for the FID of Heusel and others (2017).

    torchvision downloads its ImageNet weights once (104 MB), unless you pass them as the state
    dictionary ``weights``. Published FIDs mostly use TensorFlow's weights, so they differ a little.
    """
    from torchvision.models import Inception_V3_Weights, inception_v3

    if weights is None:
        source = Inception_V3_Weights.IMAGENET1K_V1
        try:
            weights = source.get_state_dict(check_hash=True, weights_only=True)
        except OSError as error:
            raise OSError(
                f"The weights of Inception v3 could not be downloaded ({error}). Fetch "
                f"{source.url} and put it into {torch.hub.get_dir()}/checkpoints."
            ) from error
    with torch.random.fork_rng(devices=[]):  # torch's layers start from the global generator
        network = inception_v3(init_weights=False).eval().requires_grad_(False)
    network.load_state_dict(weights)
    network.fc = nn.Identity()

    def features(rows: Tensor) -> Tensor:  # the network was trained on colours from -1 to 1
        images = 2 * as_planes(rows, image_shape).float().expand(-1, 3, -1, -1) - 1
        resized = (nn.functional.interpolate(x, 299, mode="bilinear") for x in images.split(32))
        return torch.cat([*map(network.to(images.device), resized)])

    return features
