"""Everything that has been read, in one SQLite file: each distinct version of each run, and where it came from."""
