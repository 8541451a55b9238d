import numpy as np
import pytest
import torch

import rbm_tutor as rt


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.fixture
def random_machine():
    """An RBM of any two layers, with every parameter well away from zero."""

    def machine(visible, hidden, scale=1.0):
        model, generator = rt.RBM(visible, hidden, seed=0), torch.Generator().manual_seed(0)
        for parameter in model.parameters():
            parameter.data = scale * torch.randn(parameter.shape, generator=generator)
        return model

    return machine


@pytest.fixture(params=[2, 3, 7])
def cut_up(request, set_threads, monkeypatch):
    """Starts on one thread. Once called, the kernels use more, with small groups and pieces."""
    from rbm_tutor.kernels import threads

    def cut():
        set_threads(request.param)
        monkeypatch.setattr(threads, "SHORTEST_JOB", 1e-9)
        monkeypatch.setattr(threads, "LONGEST_PIECE", 2e-5)

    set_threads(1)
    return cut


@pytest.fixture
def philox():
    """Philox4x32-10, one counter at a time in each entry, to hold the kernels' numbers against."""

    def scramble(counter, key):
        a, b, c, d = np.broadcast_arrays(*(np.array(word, np.uint64, ndmin=1) for word in counter))
        k0, k1 = key % 2**32, key // 2**32
        for _ in range(10):
            (p1, p0), (q1, q0) = divmod(a * 0xD2511F53, 2**32), divmod(c * 0xCD9E8D57, 2**32)
            a, b, c, d = q1 ^ b ^ k0, q0, p1 ^ d ^ k1, p0
            k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
        return np.stack([a, b, c, d], -1).astype(np.uint32)

    return scramble


@pytest.fixture
def kernel_numbers(philox):
    """The uint32 ``(chains, 64 * blocks)`` that a kernel called with ``seed`` has at ``time``."""

    def numbers(seed, chains, blocks, time, first_block=0):
        key = int(torch.randint(2**63 - 1, (), generator=torch.Generator().manual_seed(seed)))
        place = 16 * first_block + np.arange(16 * blocks)
        words = philox([place, np.arange(chains)[:, None], time % 2**32, time // 2**32], key)
        return words.reshape(chains, blocks, 16, 2, 2).swapaxes(2, 3).reshape(chains, -1)

    return numbers
