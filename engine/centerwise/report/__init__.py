"""Results to documents: the blocks that the dashboard, the terminal and the report all show."""
