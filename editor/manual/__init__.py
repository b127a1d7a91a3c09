"""The pages under docs/, shown inside the product."""
