"""Comparing billed codes with their notes. A folder named `audit` would take the place of `hf_icd.audit`."""
