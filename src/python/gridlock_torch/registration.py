"""Puts operations that run on the host in the place of PyTorch's CUDA kernels, for a build that has no PTX.

What is left in place either launches nothing, or reports its kernel as unsupported.
"""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch._C._dynamo import eval_frame
from torch._decomp import decomposition_table

from .cells import CELLS
from .operation import Operation

# These launch none of PyTorch's kernels: they allocate, make views, copy bytes or call cuBLAS.
LEFT_IN_PLACE = {
    *("empty", "empty_strided", "_efficientzerotensor", "resize_", "set_", "is_set_to", "record_stream"),
    *("as_strided", "view", "view_as_complex", "view_as_real", "_reshape_alias", "unfold", "_nested_view_from_buffer"),
    *("_local_scalar_dense", "_fused_sdp_choice"),
    *("mm", "bmm", "addmm", "baddbmm"),
}
# These have no CUDA kernel of their own, but choose among some that the CPU lacks.
CHOOSERS = ["aten::convolution", "aten::convolution_backward"]
# The CPU lacks these, or their mixed precision. PyTorch can express them in other operations.
DECOMPOSED = [
    *("aten::_softmax", "aten::_softmax_backward_data", "aten::_log_softmax", "aten::_log_softmax_backward_data"),
    *("aten::_fused_rms_norm", "aten::_fused_rms_norm_backward"),
]
# Given 16-bit floats, a GPU keeps their mean and deviation in float32, and the CPU does not.
DECOMPOSED_IF_NARROW = ["aten::native_layer_norm", "aten::native_layer_norm_backward"]

PYTORCHS_OWN = torch.DispatchKey.CompositeExplicitAutograd

library = torch.library.Library("aten", "IMPL")


def overload_named(name: str) -> Any:
    packet, _, overload = name.removeprefix("aten::").partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


@functools.cache
def operation_named(name: str) -> Operation:
    return Operation(overload_named(name))


def explain_missing_type(error: RuntimeError, name: str) -> None:
    if "not implemented for '" in str(error):
        error.args = (f"{error} (gridlock runs {name} on the CPU; a GPU, or a PyTorch with PTX, may have this type)",)


def run_on_host(name: str, /, *positional: Any, **keywords: Any) -> Any:
    if name not in DECOMPOSED_IF_NARROW or positional[0].element_size() > 2:
        try:
            return operation_named(name)(positional, keywords)
        except RuntimeError as error:
            if name not in DECOMPOSED:
                explain_missing_type(error, name)
                raise
    return decomposition_table[overload_named(name)](*positional, **keywords)


def is_plain_copy(target: torch.Tensor, source: Any) -> bool:
    """Whether PyTorch only needs cudaMemcpyAsync, and for the rest calls `copy` again or works on the CPU."""
    forms = [(tensor.dtype, tensor.shape, tensor.is_conj(), tensor.is_neg()) for tensor in (target, source)]
    is_alike = forms[0] == forms[1] and target.is_contiguous() and source.is_contiguous()
    return bool(is_alike or target.is_cpu or source.is_cpu)


def copy(target: torch.Tensor, source: Any, non_blocking: bool = False) -> Any:
    if not isinstance(source, torch.Tensor):
        return target.fill_(source)
    if is_plain_copy(target, source):
        return torch.ops.aten.copy_.default._op_dk(PYTORCHS_OWN, target, source, non_blocking)
    return run_on_host("aten::copy_", target, source)


def is_replaced(name: str) -> bool:
    return name in DECOMPOSED or (
        name.startswith("aten::")
        and name.removeprefix("aten::").partition(".")[0] not in LEFT_IN_PLACE
        and torch._C._dispatch_has_computed_kernel_for_dispatch_key(name, "CPU")
    )


def hide_from_compile(function: Callable[..., Any]) -> None:
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))


def register() -> None:
    hide_from_compile(run_on_host)
    hide_from_compile(copy)
    names = [*filter(is_replaced, torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")), *CHOOSERS]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that kernels are being replaced
        for name in names:
            library.impl(name, functools.partial(run_on_host, name), "CUDA", allow_override=True)
        library.impl("aten::copy_", copy, "CUDA")
        for name, cell in CELLS.items():
            library.impl(name, cell, "CUDA")
            library.impl(name, cell, "AutogradCUDA")
