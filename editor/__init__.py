"""The pages: HTMX views, and the translator from JSON Schema to forms."""
