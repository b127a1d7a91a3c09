"""What sources share: finding a table in a file, and giving its text types without loss."""
