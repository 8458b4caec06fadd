"""A split-K matrix product in which the first part of each tile waits, on a spin lock, for the others' sums.

All the waiting blocks come first, so they must leave room for the others.
"""

import torch
import triton
import triton.language as tl

TILE = 32


@triton.jit
def split_k(a, b, c, partial, arrived, n, k, PARTS: tl.constexpr, TILE: tl.constexpr):
    tile, part = tl.program_id(0), tl.program_id(1)
    rows = tile // (n // TILE) * TILE + tl.arange(0, TILE)[:, None]
    columns = tile % (n // TILE) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(part * TILE, k, PARTS * TILE):
        inner = start + tl.arange(0, TILE)
        total += tl.dot(tl.load(a + rows * k + inner[None, :]), tl.load(b + inner[:, None] * n + columns))
    if part == 0:
        while tl.atomic_cas(arrived + tile, PARTS - 1, 0) != PARTS - 1:
            pass
        tl.store(c + rows * n + columns, total + tl.load(partial + rows * n + columns, cache_modifier=".cg"))
    else:
        tl.atomic_add(partial + rows * n + columns, total)
        tl.debug_barrier()
        tl.atomic_add(arrived + tile, 1)


m, n, k, parts = 512, 640, 128, 2
tiles = m // TILE * (n // TILE)
a, b = torch.randn(m, k, device="cuda").half(), torch.randn(k, n, device="cuda").half()
c, partial = torch.empty(m, n, device="cuda"), torch.zeros(m, n, device="cuda")
arrived = torch.zeros(tiles, dtype=torch.int32, device="cuda")
split_k[tiles, parts](a, b, c, partial, arrived, n, k, parts, TILE, num_warps=16)
assert torch.allclose(c, a.float() @ b.float(), atol=1e-3)
