"""Schedulers that give all tests of a suite to one xdist worker, and treat other tests as xdist does."""

from typing import Any

from xdist.scheduler import LoadGroupScheduling, LoadScheduling

from wiretrial._suites import suite_of


class LoadKeepingSuites(LoadScheduling):
    def _send_tests(self, node: Any, num: int) -> None:
        pending, ids = self.pending, self.collection or []
        suite = suite_of(ids[pending[num - 1]]) if 0 < num < len(pending) else None
        while suite and num < len(pending) and suite_of(ids[pending[num]]) == suite:
            num += 1
        super()._send_tests(node, num)


class LoadGroupKeepingSuites(LoadGroupScheduling):
    def _split_scope(self, nodeid: str) -> str:
        return suite_of(nodeid) or super()._split_scope(nodeid)


# `worksteal` takes tests back from a worker, which could part a suite. The other modes never part a file.
SCHEDULERS = {"load": LoadKeepingSuites, "worksteal": LoadKeepingSuites, "loadgroup": LoadGroupKeepingSuites}
