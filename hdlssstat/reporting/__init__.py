"""Reports: one document model, written as HTML, PDF or JSON."""

from hdlssstat.reporting.model_report import write_model_report

__all__ = ["write_model_report"]
