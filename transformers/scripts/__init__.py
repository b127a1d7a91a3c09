"""What the script step does alike for every engine."""
