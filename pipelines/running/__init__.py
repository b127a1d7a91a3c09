"""A run's life on the workers, from the queue to its expiry."""
