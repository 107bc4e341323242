"""`python -m hdlssstat.validation.record` stores R's output anew, for the recorded mode."""

import sys

from hdlssstat.reports.provenance import utc_now

from .cases import built_in_cases
from .oracles.r import LiveR
from .runner import identified, run_cases


def main() -> None:
    oracle = LiveR()
    named = identified(built_in_cases())
    cases = {key: case for key, case in named.items() if not (case.live_only or case.absent)}
    unsound = [outcome for outcome in run_cases(cases, oracle) if outcome.status != "passed"]
    if unsound:
        lines = (f"{o.id}: {o.case.title} ({o.status}). {o.note}" for o in unsound)
        sys.exit("\n".join(["Nothing was recorded, as these cases did not pass:", *lines]))
    oracle.record(utc_now().split()[0])
    print(f"Recorded {len(oracle.answers)} answers from R {oracle.versions['R']}.")


if __name__ == "__main__":
    main()
