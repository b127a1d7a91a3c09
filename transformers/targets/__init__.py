"""One module for each kind of target; the module's name is the `type` in a pipeline file."""
