"""Work to be done: its queues, its leases, and the workers that take it."""
