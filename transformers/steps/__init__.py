"""One module for each kind of step; the module's name is the `type` in a pipeline file."""
