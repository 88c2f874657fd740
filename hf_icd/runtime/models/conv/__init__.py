"""CAML and MVC, the convolutional models."""
