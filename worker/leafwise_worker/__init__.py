"""What each kind of job does, and the two ways of running jobs."""
