"""Reading API descriptions: Swagger 2.0, OpenAPI 3.0 and 3.1. They help to write a REST step, which runs without."""
