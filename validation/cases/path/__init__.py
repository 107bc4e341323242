"""Cases of the path from a file to a filed result."""
