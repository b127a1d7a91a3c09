"""What is stored, and the actions on it. The editor and the admin console both call these."""
