"""A kernel waits for a flag, among Python's threads and processes. The argument says who sets it, if anyone."""

import concurrent.futures
import multiprocessing
import sys
import threading

import torch
import triton
import triton.language as tl


@triton.jit
def await_flag(flag):
    while tl.load(flag, volatile=True) == 0:
        pass


def launch():
    """Returns the flag, and a function that sets it."""
    flag, other_stream, one = torch.zeros(1).cuda(), torch.cuda.Stream(), torch.ones(1).pin_memory()
    await_flag[1,](flag)

    def release():
        with torch.cuda.stream(other_stream):
            flag.copy_(one, non_blocking=True)

    return flag, release


def a_timer():
    threading.Timer(4, launch()[1]).start()
    torch.cuda.synchronize()


def the_host_after_an_operation():
    flag, release = launch()
    flag * 2
    release()
    torch.cuda.synchronize()


def nobody():
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(lambda: torch.ones(1).cuda()).result()
        threading.Thread(target=threading.Event().wait, args=[3600], daemon=True).start()
        launch()
        torch.cuda.synchronize()


def nobody_in_one_child():
    children = [multiprocessing.get_context("spawn").Process(target=work) for work in (nobody, a_timer)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    print([child.exitcode for child in children])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
