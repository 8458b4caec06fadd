"""What PyTorch's CUDA tensors do beyond arithmetic. The argument chooses one."""

import sys

import pytest
import torch


def random_numbers():
    def draw():
        return torch.cat([torch.randn(5000, device="cuda"), torch.dropout(torch.ones(100, device="cuda"), 0.5, True)])

    torch.manual_seed(1)
    on_cpu = torch.get_rng_state()
    first, second = draw(), draw()
    torch.cuda.manual_seed(1)
    assert torch.equal(first, draw()) and not torch.equal(first, second)
    assert torch.equal(on_cpu, torch.get_rng_state())
    assert abs(first[:5000].std().item() - 1) < 0.05 and set(first[5000:].tolist()) == {0, 2}


def views_and_outputs():
    def steps(device):
        matrix = torch.arange(12.0, device=device).view(3, 4)
        assert matrix[:, 1].mul_(10).data_ptr() == matrix.data_ptr() + 4
        matrix[1:, ::2] = torch.tensor([-1.0, -2.0], dtype=torch.float64)
        matrix[[0], [3]] = 7
        grown = torch.add(matrix, 1, out=torch.empty(0, device=device))
        conjugated = torch.complex(matrix, grown).conj()
        return matrix.t().cpu(), grown.cpu(), conjugated.clone().cpu(), matrix[:0].sum().cpu(), matrix[matrix > 5].cpu()

    torch.testing.assert_close(steps("cuda"), steps("cpu"))


def overlapping_operands():
    square = torch.arange(16.0, device="cuda").view(4, 4)
    with pytest.raises(RuntimeError, match="single memory location"):
        square.add_(square.t())
    with pytest.raises(RuntimeError, match="single memory location"):
        square[1:].mul_(square[:-1])
    assert square.add_(square)[0].add_(square[1]).tolist() == [8, 12, 16, 20]


def layout_of_a_grown_output():
    image = torch.rand(2, 3, 4, 5).to("cuda", memory_format=torch.channels_last)
    grown = torch.neg(image, out=torch.empty(0, device="cuda"))
    assert grown.stride() == image.stride() and torch.equal(grown.cpu(), -image.cpu())


def statistics_of_narrow_floats():
    def steps(device, dtype):
        rows = torch.arange(24.0).view(3, 8).square().to(device, dtype).requires_grad_()
        weight = torch.arange(8.0).to(device, dtype).requires_grad_()
        normal, mean, inverse_deviation = torch.native_layer_norm(rows, [8], weight, None, 1e-5)
        normal.sum().backward()
        return (mean, inverse_deviation), [tensor.float() for tensor in (normal, rows.grad, weight.grad)]

    ours, exact = steps("cuda", torch.float16), steps("cpu", torch.float32)
    torch.testing.assert_close(ours[0], exact[0], check_device=False)
    torch.testing.assert_close(ours[1], exact[1], check_device=False, rtol=2e-3, atol=2e-3)


def numbers_as_operands():
    def steps(device):
        whole = torch.arange(1, 7, dtype=torch.int8, device=device)
        return whole & 3, whole << 1, 20 % whole, whole.half() % 1.5, whole // 2.5, (whole > 2) ^ True, 0.1 * whole

    torch.testing.assert_close(steps("cuda"), steps("cpu"), check_device=False)


def mixed_devices():
    assert (torch.ones(2, device="cuda") + torch.tensor(2)).tolist() == [3, 3]
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2, device="cuda") + torch.ones(2)
    with pytest.raises(RuntimeError, match="device type for generator"):
        torch.rand(2, device="cuda", generator=torch.Generator())


def mixed_precision():
    def gradient(device):
        weights = torch.linspace(-1, 1, 64).view(8, 8).to(device).requires_grad_()
        with torch.autocast("cuda", enabled=device == "cuda"):
            scores = (weights @ weights).log_softmax(1)
        torch.rms_norm(scores, [8])[:, 0].sum().backward()
        return weights.grad.cpu()

    torch.testing.assert_close(gradient("cuda"), gradient("cpu"), rtol=2e-2, atol=2e-3)


def second_gpu():
    first = torch.ones(1500, 1500, device="cuda:0")
    second = first.to("cuda:1")
    product = second @ second  # still running when the next operations are issued
    assert torch.empty_like(first, dtype=torch.float64).copy_(product + 1).min().item() == 1501


def graph():
    counter, captured = torch.zeros(1, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        counter += 1
    captured.replay()
    captured.replay()
    assert counter.item() == 2


globals()[sys.argv[1]]()
