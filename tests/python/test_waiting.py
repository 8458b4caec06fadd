"""Verdicts among Python's threads and processes."""


def test_idle_threads_do_not_hold_up_a_proof(gridlock):
    gridlock("waiting.py", "nobody").expect("hang", "no-signal")


def test_a_timer_may_release_a_kernel(gridlock):
    gridlock("waiting.py", "a_timer").expect("pass")


def test_an_operation_on_the_host_causes_no_false_hang(gridlock):
    run = gridlock("waiting.py", "the_host_after_an_operation", variables={"GRIDLOCK_TORCH": "host"})
    assert "a PyTorch operation is queued behind it" in run.expect("unsupported")["message"]


def test_a_hang_ends_only_its_process(gridlock):
    run = gridlock("waiting.py", "nobody_in_one_child")
    run.expect("hang", "no-signal")
    assert (run.stdout, run.report["program_exit"]) == ("[120, 0]\n", 0)
