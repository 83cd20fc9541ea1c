"""Which regions offer a pack, and what was built for them."""
