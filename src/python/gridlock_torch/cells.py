"""The recurrent cells that PyTorch has only as CUDA kernels, in other operations, which autograd differentiates.

Each is given its gates before their biases. Its last result is a workspace that only the kernel's own backward reads.
"""

import torch
from torch import Tensor


def biased(gates: Tensor, bias: Tensor | None) -> Tensor:
    return gates if bias is None else gates + bias


def lstm(
    of_input: Tensor,
    of_hidden: Tensor,
    cell: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    gates = biased(of_input, input_bias) + biased(of_hidden, hidden_bias)
    admit, forget, candidate, emit = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, gates


def gru(
    of_input: Tensor,
    of_hidden: Tensor,
    hidden: Tensor,
    input_bias: Tensor | None = None,
    hidden_bias: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    input_reset, input_keep, input_new = biased(of_input, input_bias).chunk(3, 1)
    hidden_reset, hidden_keep, hidden_new = biased(of_hidden, hidden_bias).chunk(3, 1)
    new = torch.tanh(input_new + torch.sigmoid(input_reset + hidden_reset) * hidden_new)
    return new + torch.sigmoid(input_keep + hidden_keep) * (hidden - new), new


CELLS = {"aten::_thnn_fused_lstm_cell": lstm, "aten::_thnn_fused_gru_cell": gru}
