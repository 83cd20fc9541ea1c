"""The figures of docs/offline.md."""
