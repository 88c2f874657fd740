"""The analyse stage: tokens, sentences and status, by the data of a language pack."""
