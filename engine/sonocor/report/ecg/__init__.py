"""The Holter report, and the one-page report of a short ECG."""

from sonocor.report.ecg.layout import section

__all__ = ["section"]
