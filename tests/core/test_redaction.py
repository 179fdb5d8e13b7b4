import pytest

from core.redaction import address_identity, public_address, redacted

HEX = "5f3a9c0de1b24478a6c1d2e3"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("HTTPS://me:pw@example.com/a?page=2&token=hush#top", "https://example.com/a?page=2"),
        ("https://example.com/@desk/post?id=5", "https://example.com/@desk/post?id=5"),
        ("https://me:p/w@example.com/a", "https://example.com/a"),
        ("https://example.com/a.pdf?X-Amz-Date=1&X-Amz-Signature=f&Expires=2&sig=3", "https://example.com/a.pdf"),
        ("https://example.com/a?api%5Fkey=1&k=9fQ2mXv81LpZ0aTb77&author=Ann", "https://example.com/a?author=Ann"),
        ("https://example.com/a?title=Annual_report_2031", "https://example.com/a?title=Annual_report_2031"),
        ("postgresql://me:1/2?#@@db/quoth?sslmode=require&password=x", "postgresql://db/quoth?sslmode=require"),
        ("s3://bucket/mail/ann@example.com", "s3://bucket/mail/ann@example.com"),
        ("sftp://me:p/w@host/docs", "sftp://host/docs"),
        ("az://docs@account.dfs.core.windows.net/a?sig=3", "az://docs@account.dfs.core.windows.net/a"),
        ("https://example.com/a?key=HR-12&ticket=4711", "https://example.com/a?key=HR-12&ticket=4711"),
        ("https://example.com/a?key=AIzaSyD4x9&sid=0123456789abcdef01", "https://example.com/a"),
        (f"https://example.com/a?id={HEX}&doc={HEX}&hmac={HEX}", f"https://example.com/a?id={HEX}&doc={HEX}"),
        ("s3://bucket/C#/what?", "s3://bucket/C#/what?"),
        ("sftp://me:12#w@host/a?b&&c#d", "sftp://host/a?b&&c#d"),
        ("/a/folder?", "/a/folder?"),
    ],
)
def test_an_address_is_shown_without_its_credentials(address, shown):
    assert public_address(address) == shown


def test_a_token_tells_documents_apart_only_where_the_path_does_not():
    def identities(path):
        return {address_identity(f"https://example.com/{path}?token={token}") for token in ("hush", "shush")}

    assert identities("fees.pdf") == {"https://example.com/fees.pdf"}
    assert len(identities("download")) == len(identities("get.php")) == len(identities("view.html")) == 2
    assert "hush" not in "".join(identities("download"))


def test_a_message_loses_the_key_and_what_the_address_hid():
    said = f"{'x' * 290} sk-0123456789abcdef"  # the key would be cut in two by shortening first
    assert "sk-" not in redacted(said, key="sk-0123456789abcdef")
    assert redacted("p w and hush\nmore", address="s3://me:p%20w@bucket?token=hush") == "*** and ***"
