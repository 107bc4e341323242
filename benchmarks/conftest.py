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
            figures = f"peer {peer:9.5f}  ours {ours:9.5f}  ours / peer {ours / peer:.3g}"
            terminalreporter.write_line(f"{job:46} {figures}")
