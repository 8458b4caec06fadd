"""Steers PyTorch to what gridlock can run. PyTorch calls `load` at the end of its own import."""

import os

import torch


def ships_ptx() -> bool:
    return "compute_" in (torch._C._cuda_getArchFlags() or "")


def load() -> None:
    if torch.version.cuda is None or "GRIDLOCK_GPU" not in os.environ:
        return
    # cuDNN is closed. Without it, convolutions and the like fall to PyTorch's own kernels.
    torch._C._set_cudnn_enabled(False)
    torch._C._set_sdp_use_cudnn(False)
    if not ships_ptx() or os.environ.get("GRIDLOCK_TORCH") == "host":
        # These two forms of attention exist only as kernels.
        torch._C._set_sdp_use_flash(False)
        torch._C._set_sdp_use_mem_efficient(False)
        torch.cuda._lazy_call(move_operations_to_host)


def move_operations_to_host() -> None:
    if torch.__version__ < "2.8":  # its kernels cannot be replaced, and are reported as unsupported
        return
    from . import registration

    registration.register()
