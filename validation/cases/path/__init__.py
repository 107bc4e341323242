"""Cases of the path from a file to a filed result."""

# In the order of the report.
MODULES = (
    *("formats", "layouts", "own_file", "names", "saved_models", "exports"),
    *("command_line", "from_r", "own_data"),
)
