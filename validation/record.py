"""`python -m hdlssstat.validation.record AREA` stores R's output for that area's cases anew."""

import argparse
import sys

from hdlssstat.reports.provenance import utc_now

from .cases import AREAS, cases_of
from .oracles.r import LiveR
from .runner import identified, run_cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("area", choices=AREAS)
    area = parser.parse_args().area
    oracle = LiveR()
    named = identified(cases_of(area))
    cases = {key: case for key, case in named.items() if not (case.live_only or case.absent)}
    unsound = [outcome for outcome in run_cases(cases, oracle) if outcome.status != "passed"]
    if unsound:
        lines = (f"{o.case.title} ({o.status}). {o.note}" for o in unsound)
        sys.exit("\n".join(["Nothing was recorded, as these cases did not pass:", *lines]))
    oracle.record(area, utc_now().split()[0])
    print(f"Recorded {len(oracle.answers)} answers from R {oracle.versions['R']}.")
    if oracle.replays:
        print(f"Kept those of {', '.join(sorted(set(oracle.replays)))}, which this R lacks.")


if __name__ == "__main__":
    main()
