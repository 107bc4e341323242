"""Reading labels and features from the files that users have."""

from hdlssstat.readers.reader import FileData, read

__all__ = ["FileData", "read"]
