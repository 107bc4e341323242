"""Cases of the path from a file to a filed result."""

# In the order of the report.
MODULES = (
    *("text_numbers", "text_edges", "layouts", "ids", "labels_in_files", "sample_sheets"),
    *("laboratory_files", "r_files", "optional_formats", "own_file"),
    *("tables", "labels", "formulas", "options", "wrappers"),
    *("saved_models", "command_line", "from_r", "own_data"),
)
