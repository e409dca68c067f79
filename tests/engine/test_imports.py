from tests.support import run_python

HEAVY = {"chromadb", "networkx", "torch", "sentence_transformers", "langchain_core", "llama_index"}


def test_heavy_libraries_wait_until_they_are_needed(store):
    program = """
        import sys
        import vividmemory
        print(*sys.modules)
        with vividmemory.VividMemory(sys.argv[1]) as memory:
            memory.remember("I keep bees")
            assert memory.context("bees")
        print(*sys.modules)
    """
    output, _ = run_python(program, store)
    after_import, after_use = (set(line.split()) for line in output.splitlines())
    assert not after_import & {*HEAVY, "onnxruntime", "huggingface_hub", "sqlalchemy"}
    assert not after_use & HEAVY
    assert "onnxruntime" in after_use
