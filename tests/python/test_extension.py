"""A PyTorch C++ extension that its own pytest suite builds and tests."""

import pytest

SUITE = ["-m", "pytest", "-p", "no:cacheprovider", "--confcutdir", "extension", "extension/test_centre.py"]


def test_it_passes_on_h100(gridlock):
    run = gridlock(*SUITE)
    run.expect("pass")
    assert "2 passed" in run.stdout


def test_it_hangs_on_h20(gridlock, line_of):
    finding = gridlock(*SUITE, options=["--gpu", "h20"]).expect("hang", "residency")
    assert finding["line"] == line_of("extension/centre.cu", "while (atomicAdd")


def test_a_hang_ends_only_its_worker(gridlock):
    pytest.importorskip("xdist")
    run = gridlock(*SUITE, "--numprocesses", "1", options=["--gpu", "h20"])
    run.expect("hang", "residency")
    assert "1 failed, 1 passed" in run.stdout


def test_exploring_tells_the_gpus_apart(gridlock):
    run = gridlock(*SUITE, verb="explore", options=["--gpu", "h100,h20", "--runs", "1", "--order", "index"])
    assert {(one["gpu"], one["outcome"]) for one in run.report["runs"]} == {("h100", "pass"), ("h20", "hang")}
