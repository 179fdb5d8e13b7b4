"""Commands for the tokens that open a server."""

from datetime import UTC, datetime
from typing import Annotated

from typer import Argument, Option

from app.cli import terminal
from app.cli.options import Config, Json, open_quoth

Name = Annotated[str, Argument(metavar="NAME", help="Whose token it is, or what it is for.")]


def create(
    name: Name,
    write: Annotated[bool, Option("--write", help="May also add and remove documents, and rate answers.")] = False,
    admin: Annotated[bool, Option("--admin", help="May do everything, and change settings.")] = False,
    collections: Annotated[
        list[str] | None, Option("--collection", "-c", metavar="NAME", help="Only this collection. May be repeated.")
    ] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Make a token, read-only unless asked. From then on the API and the chat need one."""
    from core.storage.tokens import Role

    role = Role.ADMIN if admin else Role.WRITE if write else Role.READ
    with open_quoth(None, config) as quoth:
        tokens = quoth.home.tokens
        was_required, known = tokens.required(), {status.name for status in quoth.status()}
        secret = tokens.create(name, role, collections or ())
    terminal.result({"token": secret, "name": name, "role": role, "collections": collections or []}, secret, as_json)
    terminal.note(f"Keep this {role} token: it is not shown again.")
    for missing in sorted(set(collections or ()) - known):
        terminal.note(f"There is no collection '{missing}' yet.", "yellow")
    if not was_required:
        terminal.note("The API and the chat now need a token. Settings need one made with --admin.", "yellow")


def list_tokens(as_json: Json = False, config: Config = None) -> None:
    """List the tokens, without their secrets."""

    with open_quoth(None, config) as quoth:
        required, found = quoth.home.tokens.required(), quoth.home.tokens.every()
    if as_json:
        rows = [
            {"name": each.grant.name, "role": each.grant.role, "collections": each.grant.collections}
            | {"created": _when(each.created), "revoked": _when(each.revoked)}
            for each in found
        ]
        terminal.print_json({"required": required, "tokens": rows})
        return
    terminal.say("The API and the chat need a token." if required else "No token is needed on this machine.")
    if found:
        terminal.print_table(
            ["Name", "Role", "Collections", "Made", "Revoked"],
            [
                (grant.name, grant.role, ", ".join(grant.collections) or "(all)", _when(created), _when(revoked) or "")
                for grant, created, revoked in ((each.grant, each.created, each.revoked) for each in found)
            ],
        )


def revoke(name: Name, as_json: Json = False, config: Config = None) -> None:
    """End a token at once, in open pages too."""

    with open_quoth(None, config) as quoth:
        quoth.home.tokens.revoke(name)
        any_left = any(not each.revoked for each in quoth.home.tokens.every())
    terminal.result({"revoked": name}, f"Revoked '{name}'.", as_json)
    if not any_left:
        terminal.note("Nobody can get in now. Make a token, or run `quoth token off`.", "yellow")


def off(as_json: Json = False, config: Config = None) -> None:
    """Need no token on this machine again. Every token must have been revoked."""

    with open_quoth(None, config) as quoth:
        quoth.home.tokens.switch_off()
    terminal.result({"required": False}, "No token is needed on this machine. Other machines are refused.", as_json)


def _when(moment: float | None) -> str | None:
    return None if moment is None else datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
