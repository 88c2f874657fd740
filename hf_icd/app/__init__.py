"""The HTTP API and the review page. They need the `app` extra."""
