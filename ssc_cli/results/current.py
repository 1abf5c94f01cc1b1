"""Which runs count: those on each file's current content, by each solver's newest code."""

from collections.abc import Hashable, Iterable, Mapping

from ssc_cli.evaluation.record import Record, to_json


def current(records: Iterable[Record], on_disk: Mapping[str, str]) -> list[Record]:
    """Those that count, newest first.

    `on_disk` has the hash of each file that is still in its place. For any other, the newest run's hash stands.
    """
    versions: dict[Hashable, str] = dict(on_disk.items())
    done: set[Hashable] = set()
    attempted: set[Hashable] = set()
    counted = []
    for record in sorted(records, key=lambda record: (record.finished, record.run), reverse=True):
        up_to_date = [versions.setdefault(name, digest) == digest for name, digest in _versions(record).items()]
        if not all(up_to_date):
            continue
        attempt = _attempt(record)
        work = attempt, record.motions_source, to_json(record.shared_options)
        # Any later attempt supersedes a failure to read the input, since it may have added the missing read option.
        if work not in done and not (record.status != "ok" and record.points is None and attempt in attempted):
            counted.append(record)
        done.add(work)
        attempted.add(attempt)
    return counted


def _versions(record: Record) -> dict[Hashable, str]:
    """The digest of each thing that the run depends on. Runs of different releases stand side by side."""
    versions: dict[Hashable, str] = dict(record.files.items())
    if record.solver_code:
        versions[record.solver, record.solver_origin, record.version] = record.solver_code
    return versions


def _attempt(record: Record) -> Hashable:
    solver = record.solver, record.solver_origin, record.solver_code, record.version
    asked = to_json([record.settings, record.perturbation, record.seed, record.motions_asked])
    return record.input, record.sequence, solver, asked
