import pytest
from wer_monitor.monitor.cli import allow_many_files

resource = pytest.importorskip("resource")


@pytest.mark.parametrize(
    ("soft", "hard", "expected"),
    [(1024, 524_288, [10_240]), (256, resource.RLIM_INFINITY, [10_240]), (1024, 4096, [4096]), (20_000, 20_000, [])],
)
def test_the_limit_on_open_files_is_raised_as_far_as_allowed_and_never_lowered(monkeypatch, soft, hard, expected):
    limits = []
    monkeypatch.setattr(resource, "getrlimit", lambda _: (soft, hard))
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: limits.append(new))
    allow_many_files()
    assert limits == [(one, hard) for one in expected]
