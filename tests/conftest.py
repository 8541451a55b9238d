import pytest
import torch

from rbm_tutor.kernels.backend import numba_problem

no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, no_gpu])])
def device(request):
    return torch.device(request.param)


@pytest.fixture(params=["reference", "compiled"])
def backend(request):
    """Both paths by name: with "auto", a test could pass without ever reaching a kernel."""
    if request.param == "compiled":
        if problem := numba_problem():
            pytest.skip(problem)
        if "device" in request.fixturenames and request.getfixturevalue("device").type != "cpu":
            pytest.skip("the kernels run on the CPU")
    return request.param
