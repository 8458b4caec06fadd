"""Trains a model for a few steps on the GPU and on the CPU, and compares the losses."""

import copy
import sys

import torch
from torch import nn


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru = nn.LSTM(32, 16, batch_first=True), nn.GRU(16, 10, batch_first=True)

    def forward(self, inputs):
        return self.gru(self.lstm(inputs)[0])[0][:, -1]


MODELS = {
    "recurrent": Recurrent,
    "mlp": lambda: nn.Sequential(nn.Flatten(), nn.Linear(256, 32), nn.ReLU(), nn.Linear(32, 10)),
    "convolution": lambda: nn.Sequential(
        nn.Conv1d(8, 8, 3, groups=8), nn.BatchNorm1d(8), nn.Conv1d(8, 4, 3), nn.Flatten(), nn.Linear(112, 10)
    ),
    "transformer": lambda: nn.Sequential(
        nn.TransformerEncoderLayer(32, 2, 64, dropout=0, batch_first=True), nn.Flatten(), nn.Linear(256, 10)
    ),
}


def losses(model, inputs, labels):
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-3)
    for _ in range(4):
        optimiser.zero_grad()
        loss = nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimiser.step()
        yield loss.item()


torch.manual_seed(0)
model, inputs, labels = MODELS[sys.argv[1]](), torch.randn(16, 8, 32), torch.randint(10, (16,))
on_gpu = list(losses(copy.deepcopy(model).cuda(), inputs.cuda(), labels.cuda()))
torch.testing.assert_close(on_gpu, list(losses(model, inputs, labels)), rtol=1e-3, atol=0)
assert on_gpu[-1] < on_gpu[0]
