"""The service beside its bare pipeline, on gunicorn, Celery, Redis and PostgreSQL."""
