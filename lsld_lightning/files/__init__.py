"""Files on disk: reading users' tables, caches, downloads, and writing results without ever losing any."""
