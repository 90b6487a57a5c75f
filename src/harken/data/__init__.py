"""Every layout on disk as one list of clips."""
