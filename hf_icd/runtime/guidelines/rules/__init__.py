"""The rules of the Official Guidelines, one file each. `order.py` says when each runs."""
