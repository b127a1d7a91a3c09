"""Views fetch, validate, act and render. Rules about data live in `pipelines` and `transformers`."""
