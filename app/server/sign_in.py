"""Turns a pasted token into a sign-in, whose cookie scripts cannot read. The token never stands in an address."""

import re

from anyio import to_thread
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from app.templates import render
from core.storage.tokens import SIGN_IN_SECONDS, Tokens

COOKIE = "quoth_sign_in"
PATHS = ("/sign-in", "/sign-out")
_LARGEST_FORM = 8192  # bytes
_OWN_PAGE = re.compile(r"/(?:[a-z]+)?(?:\?[\w=&%+.-]*)?", re.ASCII)


def form(target: str, problem: str = "") -> Response:
    """`target` is the page to go on to."""
    return render("sign_in.html", 401, {"WWW-Authenticate": "Bearer"}, target=_own_page(target), problem=problem)


def target_of(connection: HTTPConnection) -> str:
    query = connection.scope["query_string"].decode("latin-1")
    return str(connection.scope["path"]) + (f"?{query}" if query else "")


def build(tokens: Tokens) -> Starlette:
    async def sign_in(request: Request) -> Response:
        if request.method != "POST":
            return RedirectResponse("/", 303)
        async with request.form() as fields:
            secret, target = str(fields.get("token", "")).strip(), str(fields.get("target", ""))
        if not (grant := await to_thread.run_sync(tokens.admit, secret)):
            return form(target, "That token is unknown or has been revoked. Paste all of it, or ask for a new one.")
        response = RedirectResponse(_own_page(target), 303)
        if grant.token_id is not None:
            # The browser knows of TLS even where a proxy does not say so.
            secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
            await end(request)
            key = await to_thread.run_sync(tokens.sign_in, grant.token_id)
            response.set_cookie(COOKIE, key, SIGN_IN_SECONDS, secure=secure, httponly=True, samesite="lax")
        return response

    async def end(request: Request) -> None:
        await to_thread.run_sync(tokens.sign_out, request.cookies.get(COOKIE, ""))

    async def sign_out(request: Request) -> Response:
        await end(request)
        response = RedirectResponse("/", 303)
        response.delete_cookie(COOKIE)
        return response

    routes = [Route("/sign-in", sign_in, methods=["GET", "POST"]), Route("/sign-out", sign_out, methods=["POST"])]
    return Starlette(routes=routes, middleware=[Middleware(RequestBodyLimitMiddleware, _LARGEST_FORM)])


def _own_page(target: str) -> str:
    return target if _OWN_PAGE.fullmatch(target) and target not in PATHS else "/"
