"""Ends a page's WebSocket when its token or its sign-in does. A socket is let in once, and may stay for days."""

from collections.abc import Awaitable, Callable

import anyio
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_QUIET_SECONDS = 2


def while_admitted(app: ASGIApp, admitted: Callable[[], Awaitable[bool]]) -> ASGIApp:
    """Asks before each message from the browser, and now and then in between, since answers flow unasked."""

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        ended = False

        async def receive_if_admitted() -> Message:
            nonlocal ended
            while True:
                message = None
                with anyio.move_on_after(_QUIET_SECONDS):
                    message = await receive()
                if message and message["type"] != "websocket.receive":
                    return message
                if not await admitted():
                    ended = True
                    await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
                    return {"type": "websocket.disconnect", "code": WS_1008_POLICY_VIOLATION}
                if message:
                    return message

        async def send_until_ended(message: Message) -> None:
            if not ended:
                await send(message)

        await app(scope, receive_if_admitted, send_until_ended)

    return watched
