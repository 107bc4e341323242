"""Reports: one document model, written as HTML, PDF or JSON."""

from hdlssstat.reports.about import read_about
from hdlssstat.reports.cohorts import read_validation
from hdlssstat.reports.evidence import read_evidence
from hdlssstat.reports.formats import report_format
from hdlssstat.reports.model_report import write_model_report
from hdlssstat.reports.study import Study

__all__ = [
    "Study",
    "read_about",
    "read_evidence",
    "read_validation",
    "report_format",
    "write_model_report",
]
