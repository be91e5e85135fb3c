"""Work that is queued for a worker process."""
