import pytest

SECONDS = {}


@pytest.fixture
def seconds():
    return SECONDS


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("best seconds")
    for job, times in SECONDS.items():
        if len(times) == 2:
            peer, ours = times["peer"], times["ours"]
            ratio = (
                f"{peer / ours:.1f} times faster"
                if ours < peer
                else f"{ours / peer:.1f} times as long"
            )
            terminalreporter.write_line(f"{job:40} peer {peer:8.4f}  ours {ours:8.4f}  {ratio}")
