import pytest
import torch

from vidgram.base.errors import InputError
from vidgram.neural.hardware import choose


def test_a_granted_gpu_that_cannot_be_used_is_an_error_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(InputError, match="was given a GPU"):
        choose()
    assert choose("cpu").device.type == "cpu"


@pytest.mark.parametrize(("native", "expected"), [(True, torch.bfloat16), (False, torch.float32)])
def test_precision_follows_the_processor_unless_it_is_set(monkeypatch, native, expected):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose("cpu").products == expected
    assert choose("cpu", "float32").products == torch.float32
