"""Triton kernels of the usual kinds, each compared with PyTorch on the CPU. The argument chooses one."""

import sys

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def softmax_rows(x, y, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = tl.program_id(0) * width + columns
    values = tl.load(x + at, mask=columns < width, other=-float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + at, powers / tl.sum(powers), mask=columns < width)


def softmax():
    x = torch.randn(40, 781)
    y = torch.empty_like(x, device="cuda")
    softmax_rows[40,](x.cuda(), y, 781, 1024)
    return y, x.softmax(1)


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 4)], key=["WIDTH"])
@triton.jit
def normalise_rows(x, y, WIDTH: tl.constexpr):
    at = tl.program_id(0) * WIDTH + tl.arange(0, WIDTH)
    values = tl.load(x + at).to(tl.float32)
    centred = values - tl.sum(values) / WIDTH
    tl.store(y + at, centred * tl.rsqrt(tl.sum(centred * centred) / WIDTH + 1e-5))


def autotuned_layer_norm():
    x = torch.randn(40, 512).bfloat16()
    y = torch.empty_like(x, device="cuda")
    normalise_rows[40,](x.cuda(), y, 512)
    return y, torch.nn.functional.layer_norm(x, [512])


@triton.jit
def multiply_tiles(a, b, c, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, 32):
        inner = start + tl.arange(0, 32)
        total = tl.dot(tl.load(a + rows * k + inner[None, :]), tl.load(b + inner[:, None] * n + columns), total)
    tl.store(c + rows * n + columns, total)


def matmul():
    a, b, c = torch.randn(128, 256).half(), torch.randn(256, 192).half(), torch.empty(128, 192, device="cuda")
    multiply_tiles[2, 3](a.cuda(), b.cuda(), c, 192, 256, 64, num_stages=3)
    return c, a.float() @ b.float()


@triton.jit
def multiply_described(a, b, c, k, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([row, start]), b.load([column, start]).T, total)
    c.store([row, column], total.to(tl.float16))


def matmul_with_descriptors():
    a, b, c = torch.randn(128, 256).half(), torch.randn(192, 256).half(), torch.empty(128, 192).half().cuda()
    described = [TensorDescriptor.from_tensor(tensor.cuda(), [64, 64]) for tensor in (a, b, c)]
    multiply_described[2, 3](*described, 256, 64)
    return c, (a.float() @ b.float().t()).half()


@triton.jit
def attend(q, k, v, out, length, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    features = tl.program_id(1) * length * TILE + tl.arange(0, TILE)[None, :]
    queries = tl.load(q + rows[:, None] * TILE + features)
    highest = tl.full((TILE,), -float("inf"), tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * TILE, TILE):
        keys = start + tl.arange(0, TILE)
        scores = tl.dot(queries, tl.load(k + keys[:, None] * TILE + features).T) / TILE**0.5
        scores = tl.where(rows[:, None] >= keys[None, :], scores, -float("inf"))
        higher = tl.maximum(highest, tl.max(scores, 1))
        powers, decay = tl.exp(scores - higher[:, None]), tl.exp(highest - higher)
        total = tl.dot(powers.to(tl.float16), tl.load(v + keys[:, None] * TILE + features), total * decay[:, None])
        highest, weight = higher, weight * decay + tl.sum(powers, 1)
    tl.store(out + rows[:, None] * TILE + features, total / weight[:, None])


def attention():
    q, k, v = torch.randn(3, 2, 192, 64).half()
    out = torch.empty(2, 192, 64, device="cuda")
    attend[3, 2](q.cuda(), k.cuda(), v.cuda(), out, 192, 64)
    return out, torch.nn.functional.scaled_dot_product_attention(q.float(), k.float(), v.float(), is_causal=True)


def compiled():
    def function(x, weights):
        return (torch.nn.functional.gelu(x @ weights) + 1).softmax(1)

    x, weights = torch.randn(32, 48), torch.randn(48, 100)
    return torch.compile(function)(x.cuda(), weights.cuda()), function(x, weights)


def one_row_too_many():
    x = torch.ones(40, 781, device="cuda")
    softmax_rows[41,](x, torch.empty_like(x), 781, 1024)
    return x, x.cpu()


torch.manual_seed(0)
actual, expected = globals()[sys.argv[1]]()
torch.testing.assert_close(actual.cpu(), expected, rtol=1e-2, atol=2e-3)
