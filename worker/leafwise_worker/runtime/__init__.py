"""The ways of running jobs: under Celery, embedded, or from a command."""
