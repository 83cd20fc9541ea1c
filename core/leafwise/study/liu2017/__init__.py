"""The experiments of Liu, Cocea and Ding (2017)."""
