"""The admin console: Django's admin, for those who look after the installation."""
