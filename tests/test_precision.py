"""Networks in fewer bits."""

from itertools import islice

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from shotbook import ShotbookError
from shotbook.models.device import Device, best_device
from shotbook.models.int8 import Int8Conv, Int8Linear, round_kernels
from shotbook.models.weights import choose_weights
from shotbook.pipeline.table_tennis.calibrate import TableFinder
from shotbook.pipeline.video import probe, read_frames

needs_avx2 = pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="int8 needs AVX2")


@needs_avx2
@given(st.sampled_from([(3, 1, 1), (4, 2, 1), (5, 1, 2)]), st.floats(-2, 1), st.sampled_from([0, 1e-3, 1, 1e3]))
@torch.inference_mode()
def test_int8_agrees_with_fp32_whatever_the_inputs_range(shape, least, scale):
    torch.manual_seed(0)
    layer, inputs = nn.Conv2d(16, 24, *shape), (torch.rand(2, 16, 9, 12) + least) * scale
    expected = layer(inputs)
    assert (Int8Conv(layer)(inputs) - expected).abs().max() < 0.03 * expected.abs().max()


@needs_avx2
@pytest.mark.parametrize("bias", [True, False])
@torch.inference_mode()
def test_a_huge_token_does_not_spoil_the_others(bias):
    torch.manual_seed(0)
    layer, tokens = nn.Linear(384, 64, bias), torch.randn(1, 4, 384) * torch.tensor([0, 0.1, 1, 1e3])[:, None] - 0.2
    expected = layer(tokens)
    assert ((Int8Linear(layer)(tokens) - expected).abs().amax(-1) < 0.04 * expected.abs().amax(-1)).all()


@needs_avx2
@torch.inference_mode()
def test_the_largest_products_do_not_overflow():
    layer = nn.Conv2d(64, 16, 3, bias=False)
    layer.weight.fill_(1)
    assert Int8Conv(layer)(torch.ones(1, 64, 3, 3)).flatten().tolist() == pytest.approx([64 * 9] * 16)


@needs_avx2
def test_a_networks_first_and_last_layers_stay_exact():
    network = nn.Sequential(nn.Conv2d(3, 16, 3), nn.Conv2d(16, 16, 3), nn.BatchNorm2d(16), nn.Conv2d(16, 2, 1))
    layers = Device("cpu", torch.float32, int8=True).for_every_frame(network)
    assert list(map(type, layers)) == [nn.Conv2d, Int8Conv, nn.Identity, nn.Conv2d]


def test_a_rounded_kernel_keeps_its_sum():
    weights = 20 * torch.randn(8, 16, 3, 3, generator=torch.Generator().manual_seed(0))
    errors = round_kernels(weights) - weights
    assert errors.abs().max() < 1
    assert errors.sum((2, 3)).abs().max() <= 0.5001


@needs_avx2
def test_a_faint_table_is_found_when_the_rest_runs_in_int8(real_data):
    (frame,) = islice(read_frames(probe(next(real_data.glob("table_tennis/pro_rallies/videos/lebrun_fan_t013*")))), 1)
    weights = choose_weights(("table",), [])["table"]
    exact, beside = (TableFinder(weights, Device("cpu", torch.float32, int8))(frame.rgb()) for int8 in (False, True))
    assert exact is not None
    assert (exact == beside).all()


def test_an_unknown_precision_is_refused(monkeypatch):
    monkeypatch.setenv("SHOTBOOK_PRECISION", "int4")
    with pytest.raises(ShotbookError, match=r"'int4'; here it takes .*fp32"):
        best_device()
