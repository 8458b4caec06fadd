"""Compares common operations on the GPU with the CPU's results. Prints a line for each; arguments choose some."""

import sys

import torch
import torch.nn.functional as F

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
TOLERANCES = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}

# Each takes two 48 x 64 matrices, and a vector of 48 indices below 48.
OPERATIONS = {
    "zeros": lambda a, b, i: torch.zeros(3000, dtype=a.dtype, device=a.device),
    "full": lambda a, b, i: torch.full_like(a, 2.5),
    "arange": lambda a, b, i: torch.arange(200, dtype=a.dtype, device=a.device),
    "add": lambda a, b, i: a + b,
    "add a number": lambda a, b, i: a + 3,
    "add in place": lambda a, b, i: a.clone().add_(b, alpha=2),
    "broadcast": lambda a, b, i: a - b[0],
    "mul": lambda a, b, i: a * b,
    "div": lambda a, b, i: a / (b.abs() + 1),
    "neg": lambda a, b, i: -a,
    "abs": lambda a, b, i: a.abs(),
    "sqrt": lambda a, b, i: a.abs().sqrt(),
    "rsqrt": lambda a, b, i: (a.abs() + 1).rsqrt(),
    "exp": lambda a, b, i: a.exp(),
    "log": lambda a, b, i: (a.abs() + 1).log(),
    "sin": lambda a, b, i: a.sin(),
    "tanh": lambda a, b, i: a.tanh(),
    "pow": lambda a, b, i: a**3,
    "erfc": lambda a, b, i: a.erfc(),  # compiled by NVRTC at its first use
    "floor": lambda a, b, i: a.floor(),
    "sigmoid": lambda a, b, i: a.sigmoid(),
    "relu": lambda a, b, i: a.relu(),
    "gelu": lambda a, b, i: F.gelu(a),
    "silu": lambda a, b, i: F.silu(a),
    "clamp": lambda a, b, i: a.clamp(-0.5, 0.5),
    "maximum": lambda a, b, i: torch.maximum(a, b),
    "compare": lambda a, b, i: a > b,
    "where": lambda a, b, i: torch.where(a > b, a, b),
    "masked_fill": lambda a, b, i: a.masked_fill(a > b, 7),
    "convert": lambda a, b, i: a.to(torch.int32),
    "transpose": lambda a, b, i: a.t().contiguous(),
    "cat": lambda a, b, i: torch.cat([a, b], dim=1),
    "triu": lambda a, b, i: a.triu(),
    "flip": lambda a, b, i: a.flip(1),
    "index": lambda a, b, i: a[i],
    "gather": lambda a, b, i: a.gather(1, i[:, None]),
    "scatter": lambda a, b, i: a.scatter(1, i[:, None], b),
    "embedding": lambda a, b, i: F.embedding(i, a),
    "sum": lambda a, b, i: a.sum(),
    "mean": lambda a, b, i: a.mean(dim=0),
    "var": lambda a, b, i: a.var(dim=1),
    "norm": lambda a, b, i: a.norm(dim=1),
    "amax": lambda a, b, i: a.amax(dim=1),
    "argmax": lambda a, b, i: a.argmax(dim=1),
    "cumsum": lambda a, b, i: a.round().cumsum(dim=1),
    "sort": lambda a, b, i: a.sort(dim=1).values,
    "topk": lambda a, b, i: a.topk(3).values,
    "softmax": lambda a, b, i: a.softmax(dim=1),
    "layer_norm": lambda a, b, i: F.layer_norm(a, [64], b[0], b[1]),
    "cross_entropy": lambda a, b, i: F.cross_entropy(a, i),
    "max_pool2d": lambda a, b, i: F.max_pool2d(a[None], 2),
    "matmul": lambda a, b, i: a @ b.t(),
    "bmm": lambda a, b, i: a.view(4, 12, 64) @ b.view(4, 64, 12),
    "mv": lambda a, b, i: a @ b[0],
    "dot": lambda a, b, i: a[0] @ b[0],
    "linear": lambda a, b, i: F.linear(a, b, b[0, :48]),
    "conv2d": lambda a, b, i: F.conv2d(a.view(2, 6, 16, 16), b.flatten()[:216].view(4, 6, 3, 3), padding=1),
}


def check(operation, dtype):
    torch.manual_seed(0)
    a, b, indices = torch.randn(48, 64).to(dtype), torch.randn(48, 64).to(dtype), torch.randperm(48)
    expected = operation(a, b, indices)
    torch.full((1 << 14,), float("nan")).cuda()  # the allocator hands this out again, so an idle kernel shows
    actual = operation(a.cuda(), b.cuda(), indices.cuda())
    assert actual.is_cuda
    tolerance = TOLERANCES[dtype]
    torch.testing.assert_close(actual.cpu(), expected, rtol=tolerance, atol=tolerance)


if __name__ == "__main__":
    for name in sys.argv[1:] or OPERATIONS:
        for label, dtype in DTYPES.items():
            try:
                check(OPERATIONS[name], dtype)
                print(f"{name} {label}: equal", flush=True)
            except (AssertionError, RuntimeError) as error:
                print(f"{name} {label}: {' '.join(str(error).split())}", flush=True)
