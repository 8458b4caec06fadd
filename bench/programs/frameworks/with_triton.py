import timing
import torch
import triton
import triton.language as tl


@triton.jit
def increment(counter: tl.tensor) -> None:
    tl.store(counter, tl.load(counter) + 1)


counter = torch.zeros(1).cuda()
timing.main(lambda: increment[1,](counter, num_warps=1), counter.item)
