"""The JSON API. Each endpoint is a typed function, from which its OpenAPI entry is made."""
