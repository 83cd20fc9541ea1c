"""What the selectors stand on: filters, discretisation and search."""
