"""How well a procedure does, and what could make that figure wrong."""
