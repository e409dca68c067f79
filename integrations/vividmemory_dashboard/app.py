"""The routes, the page's files and the errors, behind the guard."""

import mimetypes
import re
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from vividmemory import InvalidInputError, NotFoundError, VividMemoryError
from vividmemory_dashboard.guard import Guard
from vividmemory_dashboard.routes import ROUTES
from vividmemory_dashboard.workbench import Workbench

_STATIC = Path(__file__).parent / "static"
_STALE = "It may have been deleted or moved, or have expired. Reload the page."
# How the engine's remedies speak to a programmer: of a call, a keyword or what to pass.
_IS_FOR_CODE = re.compile(r"\w\(\)|\w\(\w+=|\w=(?:\s|\.|$)|^Pass |, as this user\.$").search


def create_app(workbench: Workbench, token: str) -> ASGIApp:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app = Starlette(
        routes=[
            *ROUTES,
            Route("/", lambda _request: FileResponse(_STATIC / "index.html")),
            Mount("/static", StaticFiles(directory=_STATIC)),
        ],
        exception_handlers=dict.fromkeys((VividMemoryError, HTTPException, Exception), _as_json),
    )
    app.state.workbench = workbench
    return Guard(app, token)


def _as_json(_request: Request, error: Exception) -> JSONResponse:
    match error:
        case HTTPException():
            return JSONResponse({"error": error.detail}, error.status_code, error.headers)
        case NotFoundError():
            return JSONResponse({"error": _for_the_page(error, _STALE)}, 404)
        case InvalidInputError():
            return JSONResponse({"error": _for_the_page(error)}, 400)
        case VividMemoryError():
            return JSONResponse({"error": _for_the_page(error)}, 503)
    # Starlette raises it again afterwards, and so it is logged.
    return JSONResponse({"error": "The dashboard failed. Its terminal shows the cause."}, 500)


def _for_the_page(error: VividMemoryError, remedy: str = "") -> str:
    """Return an error's cause, and only those remedies that can be followed without Python."""
    cause, *advice = re.split(r"(?<=\.) (?=[A-Z])", str(error))
    return " ".join(
        [cause, *([one for one in advice if not _IS_FOR_CODE(one)] or [remedy])]
    ).strip()
