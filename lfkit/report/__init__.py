"""One self-contained page about a fitted estimator."""

from lfkit.report.page import Report, write_report

__all__ = ["Report", "write_report"]
