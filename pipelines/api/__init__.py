"""The REST API. Its views call the same actions as the editor's."""
