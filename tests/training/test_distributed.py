import os
import socket
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoConfig

from tests.training import train_once


def test_two_processes_train_the_same_model_as_one(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={port}"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    subprocess.run([sys.executable, *torchrun, train_once.__file__, tmp_path / "two"], env=environment, check=True)
    train_once.train(tmp_path / "one")

    folders = [tmp_path / "two", tmp_path / "one"]
    torch.testing.assert_close(*(load_file(folder / "model.safetensors") for folder in folders), atol=1e-4, rtol=0)
    two, one = (AutoConfig.from_pretrained(folder).threshold for folder in folders)
    assert two == pytest.approx(one, abs=1e-4)
    assert AutoConfig.from_pretrained(tmp_path / "two/command").threshold != 0.5
    assert not list((tmp_path / "two/command").glob(".*"))
