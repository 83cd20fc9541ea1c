"""What every route shares: access, bodies, limits, waiting and errors."""
