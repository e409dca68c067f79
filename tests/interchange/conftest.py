import json

import pytest


@pytest.fixture
def folder(tmp_path):
    """Writes files of bytes, text or JSON data into one folder, and returns it."""

    def write(files):
        for name, data in files.items():
            (path := tmp_path / "files" / name).parent.mkdir(parents=True, exist_ok=True)
            text = data if isinstance(data, str | bytes) else json.dumps(data)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "files"

    return write


@pytest.fixture
def bring(plain, folder):
    """Writes one file, and imports it into `plain`."""
    return lambda name, data, **options: plain.admin.import_file(
        folder({name: data}) / name, **options
    )
