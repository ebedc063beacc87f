# SPDX-License-Identifier: GPL-3.0-or-later
"""Where jobs run: on the ranks of an MPI launcher, or in processes on this machine."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from .jobs import Job, run_job
from .plan import Table

Submit = Callable[[Job, int], Future[list[Table]]]  # a job, and how many there are in all

# Set by Open MPI, by MPICH and its kin, and by Slurm's srun with PMIx.
LAUNCHER_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK")


@contextmanager
def workers(threads: int) -> Iterator[Submit]:
    """Yield what submits a job. Under MPI, ranks above 0 work until the end and then exit."""
    if any(name in os.environ for name in LAUNCHER_VARIABLES):
        from mpi4py.futures import MPICommExecutor

        with MPICommExecutor() as ranks:
            if ranks is not None:
                pool: Executor = ranks
                yield lambda job, _: pool.submit(run_job, replace(job, threads=threads or 1))
                return
        raise SystemExit(0)
    cores = threads or len(os.sched_getaffinity(0))
    pool = ThreadPoolExecutor(cores)
    try:
        yield lambda job, jobs: pool.submit(_run_apart, replace(job, threads=max(1, cores // jobs)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in multiprocessing.active_children():
            process.terminate()


def _run_apart(job: Job) -> list[Table]:
    """Run a job in a process of its own, so that running out of memory takes no other with it."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([run_job.__module__, "tqdm"])
    process: Executor = ProcessPoolExecutor(1, context, initializer=_end_with_parent)
    with process:
        return process.submit(run_job, job).result()


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
