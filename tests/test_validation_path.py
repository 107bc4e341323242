"""What validation does about its folder, the user's own data and the R package."""

from dataclasses import asdict
from types import SimpleNamespace

import pytest

from hdlssstat import validation
from hdlssstat.errors import OptionError
from hdlssstat.validation import installation, r_package
from hdlssstat.validation.cases.path.own_file import cases_on_file
from hdlssstat.validation.oracles.r import RecordedR


@pytest.mark.parametrize("name", ["file", "file/report", "locked"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_run(tmp_path, monkeypatch, name):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    (tmp_path / "file").touch()
    monkeypatch.setattr(validation, "built_in_cases", pytest.fail)
    monkeypatch.setattr(validation, "TemporaryFile", refuse)
    with pytest.raises(OptionError, match="cannot be written"):
        validation.validate(tmp_path / name, recorded=True)


def test_data_from_no_file_are_never_said_to_be_read_correctly(khan):
    (case,) = cases_on_file(SimpleNamespace(endog=khan.endog, exog=khan.exog), RecordedR())
    assert case.absent == "the reading of your file, as your data did not come from hs.read"


def test_the_r_package_is_part_of_the_installation_only_when_it_is_qualified(tmp_path, monkeypatch):
    (tmp_path / "NAMESPACE").write_text("export(hdlss)")
    versions = {"version": "0.2.0", "R": "4.4.3", "reticulate": "1.46"}
    monkeypatch.setattr(r_package, "find", lambda: r_package.RPackage(tmp_path, versions))
    from_python = asdict(installation.inspect_installation())
    with r_package.included():
        from_r = asdict(installation.inspect_installation())
        assert "does not cover the R package" in installation.changes_since(from_python)[0]
    assert set(from_r["files"]) - set(from_python["files"]) == {"R/hdlssstat/NAMESPACE"}
    assert installation.changes_since(from_r) == installation.changes_since(from_python) == []

    (tmp_path / "NAMESPACE").write_text("export(other)")
    versions["reticulate"] = "1.47"
    changes = ["R/hdlssstat/NAMESPACE was changed", "reticulate was 1.46, and is now 1.47"]
    assert installation.changes_since(from_r) == changes
    monkeypatch.setattr(r_package, "find", lambda: None)
    assert "run hdlss_verify() in R" in installation.changes_since(from_r)[0]
