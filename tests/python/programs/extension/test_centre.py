"""A project's own tests, as they would be written for a machine with a GPU."""

from pathlib import Path

import pytest
import torch
import tqdm
from torch.utils.cpp_extension import load

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_centred():
    sources = [str(Path(__file__).with_name(name)) for name in ("binding.cc", "centre.cu")]
    load("example", sources, is_python_module=False)
    for size in tqdm.tqdm([5000, 100]):  # leaves a thread behind, which wakes every ten seconds
        values = torch.rand(size, device="cuda")
        torch.testing.assert_close(torch.ops.example.centred(values), values - values.mean())


def test_another():
    assert torch.ones(3, device="cuda").sum().item() == 3
