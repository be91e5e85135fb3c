"""Reading files, checking columns, risk groups and examples."""
