"""Cases of the path from a file to a filed result."""

# In the order of the report.
MODULES = ("own_data",)
