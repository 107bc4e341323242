"""The features that a model selected, and the often many more that it needs."""

from dataclasses import replace

import pandas as pd

from hdlssstat.inputs.naming import label_text
from hdlssstat.reports.claim import features_needed
from hdlssstat.reports.document import Facts, Part, Text
from hdlssstat.reports.study import Study
from hdlssstat.reports.summary_tables import block_parts
from hdlssstat.summary import Block, p_text

MOST_IN_BODY = 20  # a longer panel goes on in the appendix
_MOST_NAMED = 500
# Each column's title, and what a reader needs to be told about it.
_COLUMNS = {
    "importance": ("Importance", "Importance is the feature's share in the rule's weights."),
    "r_squared": ("R²", "R² is the share of its variance that lies between classes."),
    "marks": ("Stands out in", ""),
    "direction": ("Direction", ""),
    "max_threshold": ("Kept up to", "“Kept up to” is the threshold at which it drops out."),
    "stability": ("Stability", "Stability is the share of half-samples that select it again."),
    "q_value": ("q-value", "The q-value is the false discovery rate of its rank and F tests."),
    "substitutes": ("Close substitutes", "A substitute shares half its variance or more."),
}


def selection_parts(study: Study, title: str, most: int) -> list[Part]:
    """The strongest selected features, with what supports each."""
    table = study.selection
    if table is None:
        return [Text("The method selects no features: it uses all that vary.")]
    if len(table) == 0:
        return [Text("No feature was selected.")]
    count = f"first {most} of {len(table):,}" if len(table) > most else f"{len(table):,}"
    notes = []
    if len(table) < len(study.required):
        notes.append(f"These are not enough to apply the model. {features_needed(study)}.")
    block = _block(study, f"{title} ({count})", table.iloc[:most])
    own = table.columns[_class_columns(study, table) :]
    if len(own) < table.shape[1]:
        notes.append("Under each class is the feature's score for it.")
    notes += [_COLUMNS[name][1] for name in own if name in _COLUMNS]
    return block_parts(block, note=" ".join(filter(None, notes)))


def required_parts(study: Study) -> list[Part]:
    text, required = f"{features_needed(study)}.", study.required
    if len(required) > _MOST_NAMED:
        return [Text(f"{text} They are too many to print; the model lists them as required.")]
    names = [Facts([("Features needed", ", ".join(map(str, required)))])] if len(required) else []
    return [Text(text), *names]


def _class_columns(study: Study, table: pd.DataFrame) -> int:
    """How many leading columns are named by classes, which must show as typed."""
    names = study.design.labels.texts
    return len(names) if tuple(map(label_text, table.columns[: len(names)])) == names else 0


def _block(study: Study, title: str, table: pd.DataFrame) -> Block:
    first, shown = _class_columns(study, table), []
    for place, (name, values) in enumerate(table.items()):
        if place < first:
            shown.append(values.rename(label_text(name)))
            continue
        if name == "q_value":
            values = values.map(p_text)
        elif name == "marks":
            values = values.astype(object).map(label_text)
        elif name == "substitutes":
            values = values.replace("", "none")
        plain = str(name).replace("_", " ").capitalize()
        shown.append(values.rename(_COLUMNS.get(name, (plain,))[0]))
    block = Block.from_frame(title, pd.concat(shown, axis=1).rename_axis("Feature"))
    # The q-values are text by now, and still line up as figures.
    return replace(
        block, text_columns=tuple(j for j in block.text_columns if block.header[j] != "q-value")
    )
