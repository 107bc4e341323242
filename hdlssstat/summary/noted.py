"""A data frame that prints what its reader must know."""

from __future__ import annotations

import html

import pandas as pd

from hdlssstat.summary.tables import numbered_lines


class NotedTable(pd.DataFrame):  # type: ignore[misc]
    """A data frame with `attrs["notes"]`, which are shown below it."""

    @property
    def _constructor(self) -> type[NotedTable]:
        return NotedTable

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *numbered_lines(self.attrs.get("notes", ()))])

    def _repr_html_(self) -> str | None:
        table = super()._repr_html_()
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.attrs.get("notes", ()))
        return table and f'{table}<ol class="tex2jax_ignore mathjax_ignore">{notes}</ol>'
