"""What capturing links from SQL costs, against the plain query."""
