"""Studies as plain files, so that they can sit on a shared volume and deleting one is real."""
