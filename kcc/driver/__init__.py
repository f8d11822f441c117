"""What runs a build: its tasks, the processes that share them, and the cache that spares them."""
