"""What targets share: staging a result so that it is published whole or not at all."""
