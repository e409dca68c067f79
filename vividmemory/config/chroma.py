"""Settings for a Chroma outside this process."""

import re
from typing import Annotated

from pydantic import ConfigDict, Field, SecretStr, field_validator

from vividmemory.config.section import Section, setting

_Name = Annotated[str, Field(pattern=r"^[\w-][\w.-]*$", max_length=128)]


class ChromaConfig(Section):
    """The connection to a Chroma server.

    A client of your own brings its own headers, tenant and database.
    """

    model_config = ConfigDict(hide_input_in_errors=True)

    timeout_seconds: Annotated[float, Field(gt=0, le=3600)] = setting(
        3.0, "How long to wait for the server before searching without it."
    )
    headers: dict[str, SecretStr] = setting(
        {}, "HTTP headers sent with every request, such as a token. Their values are never logged."
    )
    tenant: _Name = setting("default_tenant", "The Chroma tenant, which must exist.")
    database: _Name = setting("default_database", "The Chroma database, which must exist.")
    allow_unencrypted: bool = setting(
        False,
        "Let an encrypted store use a Chroma server or folder. Vectors are not encrypted there, "
        "and text can be recovered from them.",
    )

    @field_validator("headers")
    @classmethod
    def _check_headers(cls, headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
        """Refuse bad headers now. The HTTP library would do so later, and quote the value."""
        for name, value in headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
                raise ValueError("a header's name must be letters, digits and dashes")
            if not re.fullmatch(r"[!-~]([ -~]*[!-~])?", value.get_secret_value()):
                raise ValueError(
                    f"the value of {name} must be printable ASCII, with no line break, and no "
                    "space at either end"
                )
        return headers
