"""Compile the English code book that the package ships. Run it after changing the terminology, a list or a network.

python dataset_scripts/build_book.py
"""

from hf_icd.builtin.compiling import compile_book
from hf_icd.builtin.shipped_book import ship_book
from hf_icd.data.catalogs.shipped import english_names, shipped_terminology
from hf_icd.runtime.core.collector import collector_paused

if __name__ == "__main__":
    with collector_paused():
        ship_book(compile_book(shipped_terminology(), "en").pack(), english_names())
