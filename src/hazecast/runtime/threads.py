"""The executor for jobs that spend their time in compiled code and share large arrays."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from hazecast.runtime.executor import Job, Result, run_numbered


@dataclass(frozen=True)
class Threads:
    """One thread for each core that this process may use, up to `most`."""

    most: int = 64

    def finished(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[tuple[int, Result]]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        pool = ThreadPoolExecutor(min(cores or 1, self.most))
        try:
            futures = [pool.submit(run_numbered, work, position, job) for position, job in enumerate(jobs)]
            for future in as_completed(futures):
                yield future.result()
        finally:
            pool.shutdown(cancel_futures=True)
