"""Titled tables and notes, as text, HTML or LaTeX."""

from hdlssstat.summary.tables import WIDTH, Block, Summary, cell, p_text

__all__ = ["WIDTH", "Block", "Summary", "cell", "p_text"]
