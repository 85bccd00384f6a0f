"""What is particular to the PyTorch engine. The model tests run on it too."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import DEVICES, assert_close, random_likes
from pandas.testing import assert_frame_equal
from scipy import sparse

import turbocf_cbmf as tc
from turbocf_cbmf.data.generated import generate
from turbocf_cbmf.engines import devices
from turbocf_cbmf.engines.products import as_rows

torch = pytest.importorskip("torch", reason="needs the gpu extra")
engine, passes, products = (
    pytest.importorskip(f"turbocf_cbmf.engines.gpu.{name}") for name in ("engine", "passes", "products")
)

TORCH_DEVICES = DEVICES[1:]


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("width", [1, 32, 96, 1024])
def test_products_equal_numpy(device, width):
    device = torch.device(device.removeprefix("torch:"))
    random = np.random.default_rng(0)
    left, right = (
        random_likes(0, 70, 900, 0.3) * 0.7,
        random_likes(1, 900, width, 0.5) * random.random((900, width)),
    )
    sent_left, sent_right = (
        products.send_rows(as_rows(sparse.csr_array(part)), device) for part in (left, right)
    )
    block, expected = products.send(right.astype(np.float32), device), left @ right
    assert_close(products.spread(sent_left, sent_right, width).cpu(), expected)
    assert_close(
        products.gather(sent_left, block, 2.0, torch.ones(70, width, device=device)).cpu(), 2 * expected + 1
    )
    if width > 1:
        rows, strips = random.integers(70, size=50), random.integers(width // 32, size=50)
        found = products.gather_strips(
            sent_left, block, products.send(rows, device), products.send(strips, device)
        )
        assert_close(found.cpu(), expected.reshape(70, -1, 32)[rows, strips])
        assert_close(products.raise_strips(block, 0.6).cpu(), (right**0.6).reshape(900, -1, 32).max(2))
        assert_close(block.cpu(), right**0.6)


@pytest.mark.parametrize("device", TORCH_DEVICES)
@pytest.mark.parametrize("filter", ["linear", "ideal"])
def test_running_out_of_memory_shrinks_the_blocks(monkeypatch, device, filter):
    model = tc.TurboCF(filter=filter, device=device).fit(generate(1100, 300, 20))
    expected, refusals = model.recommend(), []

    def spread_in_little_memory(left, right, width, spread=products.spread):
        if left.n_rows * width > 300 * 128:
            refusals.append(width)
            raise torch.OutOfMemoryError
        return spread(left, right, width)

    for module in (engine, passes):
        monkeypatch.setattr(module, "spread", spread_in_little_memory)
    assert_frame_equal(model.recommend(), expected)
    assert refusals


@pytest.mark.parametrize("filter", ["linear", "ideal"])
def test_no_tensor_holds_all_the_scores(monkeypatch, filter):
    model = tc.TurboCF(filter=filter, device="torch:cpu").fit(generate(2000, 2000, 4))
    monkeypatch.setattr(engine, "block_size", lambda *_: 256)
    with torch.profiler.profile(profile_memory=True) as profile:
        model.recommend(k=5)
    assert 0 < max(event.self_cpu_memory_usage for event in profile.events()) < 2000 * 2000 * 4 / 3


def test_a_missing_gpu_or_pytorch_is_a_clear_error(monkeypatch):
    with pytest.raises(RuntimeError, match="PyTorch sees"):
        tc.TurboCF(device="cuda:99").fit(generate(20, 20))
    monkeypatch.setattr(devices, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match="gpu extra"):
        tc.TurboCF(device="cuda").fit(generate(20, 20))


def test_a_small_job_imports_no_heavy_package():
    script = """
import sys, turbocf_cbmf as tc
tc.TurboCF().fit(tc.datasets.load("generated")).recommend()
assert not {"torch", "nbdev", "fastcore", "matplotlib"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.skipif("cuda" not in DEVICES, reason="needs a CUDA GPU")
def test_auto_takes_the_gpu_for_a_large_job():
    assert "cuda" in tc.TurboCF(filter="ideal").fit(generate(40_000, 40_000)).engine_.name
