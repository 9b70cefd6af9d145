"""Photos, lights files and folders on disk."""
