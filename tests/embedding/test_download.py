import pytest
from huggingface_hub import hf_hub_download

from tests.support import run_python
from vividmemory import EncoderError
from vividmemory.embedding import minilm

PROGRAM = """
    import sys
    from vividmemory import EncoderError, VividMemory
    memory = VividMemory(sys.argv[1])
    try:
        memory.remember("I play the cello")
    except EncoderError as error:
        print(error)
    print(memory.stats().memories, "stored")
"""


@pytest.fixture
def new_machine(tmp_path):
    home = tmp_path / "huggingface"
    return {"HF_HOME": home, "HF_HUB_CACHE": home / "hub", "VIVIDMEMORY_MODEL_DIR": ""}


@pytest.mark.slow
def test_the_first_use_downloads_with_progress_and_the_second_needs_no_network(store, new_machine):
    # The hub draws its bars only on a terminal, or with this variable.
    output, notices = run_python(PROGRAM, store, **new_machine, TQDM_POSITION=-1)
    assert output == "1 stored"
    assert "Downloading" in notices and "100%" in notices
    assert run_python(PROGRAM, store, **new_machine, HF_HUB_OFFLINE=1) == ("1 stored", "")


def test_offline_the_error_says_what_to_do(store, new_machine):
    output, _ = run_python(PROGRAM, store, **new_machine, HF_HUB_OFFLINE=1)
    for part in ("huggingface.co", "VIVIDMEMORY_MODEL_DIR", "embedder=False", "0 stored"):
        assert part in output


@pytest.fixture
def model_folder(tmp_path, monkeypatch):
    folder = tmp_path / "model"
    (folder / "onnx").mkdir(parents=True)
    monkeypatch.setenv("VIVIDMEMORY_MODEL_DIR", str(folder))
    return folder


def test_a_model_folder_serves_a_machine_that_is_never_online(store, new_machine, model_folder):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        cached = hf_hub_download(minilm._REPOSITORY, name, revision=minilm._REVISION)
        (model_folder / name).symlink_to(cached)
    environment = new_machine | {"HF_HUB_OFFLINE": 1, "VIVIDMEMORY_MODEL_DIR": model_folder}
    assert run_python(PROGRAM, store, **environment) == ("1 stored", "")


def test_a_model_folder_with_a_file_missing(memory, model_folder):
    with pytest.raises(EncoderError, match=r"tokenizer.json is missing. Copy"):
        memory.remember("I play the cello")


def test_a_damaged_model_file(memory, model_folder):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (model_folder / name).write_text("<html>Please sign in to the network</html>")
    with pytest.raises(EncoderError, match=r"Cannot read.*tokenizer.json.*Delete it"):
        memory.remember("I play the cello")
