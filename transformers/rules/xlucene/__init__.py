"""The xLucene query language."""
