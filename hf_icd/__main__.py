"""`python -m hf_icd`, which `torchrun -m` can start."""

from hf_icd.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
