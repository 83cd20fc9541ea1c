"""Labelled photos from iNaturalist and from URLs, in steps that a job can run one by one."""
