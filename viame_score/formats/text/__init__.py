"""From bytes to cells, numbers and JSON values, and back. It knows no format."""
