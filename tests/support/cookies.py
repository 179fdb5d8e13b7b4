"""The cookie that a browser has after signing in."""

from app.server.sign_in import COOKIE


def signed_in(quoth, name):
    tokens = quoth.home.tokens
    token_id = next(each.grant.token_id for each in tokens.every() if each.grant.name == name)
    return {"cookie": f"{COOKIE}={tokens.sign_in(token_id)}"}
