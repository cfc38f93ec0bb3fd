import os
import threading

import pytest

from histomine.shared.command import threads


@pytest.fixture(autouse=True)
def one_thread_afterwards():
    yield
    threads.limit(1)


def test_results_keep_their_order_and_use_no_more_threads_than_allowed():
    threads.limit(3)
    results = list(threads.thread_map(lambda item: (item, threading.get_ident()), range(200)))
    assert [item for item, _ in results] == list(range(200))
    assert len({thread for _, thread in results}) <= 3


def test_the_default_is_what_slurm_granted_on_a_large_node(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)), raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    threads.limit(None)
    assert threads.thread_count() == 1
