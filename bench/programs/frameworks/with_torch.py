import timing
import torch

counter = torch.zeros(1, device="cuda")
timing.main(lambda: counter.add_(1), counter.item)
