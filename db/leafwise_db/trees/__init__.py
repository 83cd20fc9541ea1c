"""A region's register: trees that last, and what their visits do to them."""
