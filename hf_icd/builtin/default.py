"""The model of `pipeline("icd-coding")`, which takes its default only as a folder or a Hub id."""

import atexit
import shutil
import tempfile

from hf_icd.builtin.coder import builtin_model


def default_folder() -> str:
    """Give a folder that holds the built-in coder of English diagnoses, building it first if need be."""
    model = builtin_model()
    folder = model.name_or_path
    if not folder:  # It was built just now, and the cache may not have been able to take it.
        folder = tempfile.mkdtemp(prefix="hf-icd-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        model.save_pretrained(folder)
    return folder
