"""Stores as they are: S3's limited keys and odd objects, Apache, OpenSSH, and rclone's remotes."""

import hashlib
import os
import pwd
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import fsspec
import paramiko
import pytest

from ingestion.sources import drivers
from quoth import UsageError
from tests.support.bucket import Bucket
from tests.support.files import counts, stale, texts, write
from tests.support.postgres import free_port
from tests.support.rclone import PASSWORD, USER, find_program, running, serving_store
from tests.support.site import Answer, Site

pytestmark = pytest.mark.usefixtures("quick")
ACCOUNT = pwd.getpwnam("daemon") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())  # the servers refuse root
AS_ACCOUNT = {"user": ACCOUNT.pw_uid, "group": ACCOUNT.pw_gid, "cwd": "/"}
MODULES = Path("/usr/lib/apache2/modules")


@pytest.fixture
def bucket(web, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setitem(fsspec.config.conf, "s3", {"key": USER, "secret": PASSWORD, "endpoint_url": web.url})
    web.pages["*"] = Bucket({f"docs/{name}.txt": name for name in "abc"})
    return web.pages["*"]


def test_a_bucket_that_lists_or_gives_something_else_loses_nothing(quoth, bucket, monkeypatch):
    with Site() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert (quoth.ingest("s3://bucket/docs").added, proxy.requests) == (3, [])
    before, notice = texts(quoth), b"<html><body>Back soon</body></html>"
    changed = bucket.objects | {"docs/a.txt": "new"}
    for fault in (
        {"second_part": Answer(200, notice)},
        {"body": notice, "objects": changed},
        {"unlisted": {"docs/c.txt"}},
    ):
        with monkeypatch.context() as patch:
            for name, value in fault.items():
                patch.setattr(bucket, name, value)
            assert (len(quoth.ingest("s3://bucket/docs").failed), texts(quoth)) == (1, before)
    del bucket.objects["docs/c.txt"]
    bucket.objects |= {"docs": "", "docs/C#/d.txt": "d", "docs/C/e.txt": "e", "docs/C": ""}
    report = quoth.ingest("s3://bucket/docs")
    assert (counts(report), report.failed, stale(quoth)) == ((2, 0, 2, 1), [], [])
    assert counts(quoth.ingest("s3://bucket/docs/C#")) == (0, 0, 1, 0)
    assert quoth.remove("s3://bucket/docs/C#") == ["s3://bucket/docs/C#/d.txt"]


@pytest.fixture
def public():
    """A folder that a server which has given up root can read."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def hand_over(folder):
    for path in (folder, *folder.rglob("*")):
        os.chown(path, ACCOUNT.pw_uid, ACCOUNT.pw_gid)


@pytest.mark.skipif(not MODULES.is_dir(), reason="Debian's Apache is not installed")
def test_apache_serves_a_folder_below_an_ignore_file_to_each_user_apart(quoth, public, monkeypatch):
    port, odd = free_port(), "C# (50%) /Café?.txt"
    modules = "mpm_event authn_core authn_file authz_core authz_user auth_digest dav dav_fs dir mime rewrite".split()  # noqa: SIM905
    configuration = f"""
        {"".join(f"LoadModule {name}_module {MODULES}/mod_{name}.so{os.linesep}" for name in modules)}
        ServerName localhost\nListen 127.0.0.1:{port}\nPidFile pid\nErrorLog log\nTypesConfig /dev/null
        DefaultRuntimeDir {public}\nDavLockDB {public}/locks\nDocumentRoot {public}/files
        <Location /dav>
        Dav On\nAuthType Digest\nAuthName dav\nAuthUserFile users\nRequire valid-user
        </Location>"""
    users = "".join(
        f"{name}:dav:{hashlib.md5(f'{name}:dav:{PASSWORD}'.encode()).hexdigest()}\n" for name in ("ann", "bob")
    )
    files = {
        ".quothignore": "pay*",
        "docs/a.txt": "Alpha.",
        "docs/b.txt": "Bravo.",
        "docs/pay.txt": "9",
        f"docs/{odd}": "Odd.",
    }
    write(public, {"httpd.conf": configuration, "users": users} | {f"files/dav/{name}": files[name] for name in files})
    hand_over(public)
    shown, docs = f"webdav://127.0.0.1:{port}/dav/docs", public / "files/dav/docs"
    ann, bob = (shown.replace("//", f"//{name}:{PASSWORD}@") for name in ("ann", "bob"))
    with running([find_program("apache2"), "-X", "-d", public, "-f", "httpd.conf"], port, **AS_ACCOUNT):
        assert quoth.ingest(ann).failed == []
        assert texts(quoth) == {f"{shown}/a.txt": "Alpha.", f"{shown}/b.txt": "Bravo.", f"{shown}/{odd}": "Odd."}
        (docs / "b.txt").unlink()
        assert counts(quoth.ingest(bob)) == (2, 0, 0, 0)
        assert counts(quoth.ingest(ann)) == (0, 0, 2, 1)
        (docs / odd).unlink()
        os.utime((docs / odd).parent, (1, 1))
        assert "unmounted" in quoth.ingest(ann).failed[0].reason
        assert "401" in quoth.ingest(ann.replace(PASSWORD, "wrong")).failed[0].reason
        server = {"base_url": f"http://127.0.0.1:{port}/dav", "auth": ["ann", PASSWORD]}
        monkeypatch.setitem(fsspec.config.conf, "webdav", server)
        assert counts(quoth.collection("configured").ingest("webdav://docs")) == (1, 0, 0, 0)
    assert (len(quoth.remove(bob)), list(texts(quoth))) == (2, [f"{shown}/{odd}", f"{shown}/a.txt"])


@contextmanager
def openssh(folder, monkeypatch):
    """Yields its port. It has an Ed25519 key, and an ECDSA key with a certificate."""
    port, keygen = free_port(), [find_program("ssh-keygen"), "-q"]
    for name, kind in {"ed": "ed25519", "ec": "ecdsa", "authority": "ed25519", "user": "ed25519"}.items():
        subprocess.run([*keygen, "-t", kind, "-N", "", "-f", folder / name], check=True)
    subprocess.run(
        [*keygen, "-s", folder / "authority", "-I", "a", "-h", "-n", "127.0.0.1", folder / "ec.pub"], check=True
    )
    configuration = f"""ListenAddress 127.0.0.1:{port}\nHostKey {folder}/ed\nHostKey {folder}/ec\nPidFile none
        HostCertificate {folder}/ec-cert.pub\nAuthorizedKeysFile {folder}/user.pub\nStrictModes no
        PerSourcePenalties no\nSubsystem sftp internal-sftp"""
    hand_over(write(folder, {"sshd_config": configuration}))
    login = {
        "username": ACCOUNT.pw_name,
        "key_filename": str(folder / "user"),
        "look_for_keys": False,
        "allow_agent": False,
    }
    monkeypatch.setitem(fsspec.config.conf, "sftp", login)
    monkeypatch.setattr(drivers, "_KNOWN_HOSTS", folder / "known_hosts")
    with running([find_program("sshd"), "-D", "-f", folder / "sshd_config"], port, **AS_ACCOUNT):
        yield port


def test_ssh_hosts_are_known_as_openssh_knows_them(quoth, public, monkeypatch):
    write(public, {"docs/a.txt": "Alpha.", os.fsdecode(b"docs/caf\xe9.txt"): "Espresso."})
    with openssh(public, monkeypatch) as port:
        host, key = (
            f"[127.0.0.1]:{port}",
            {name: (public / f"{name}.pub").read_text() for name in ("ec", "authority", "user")},
        )
        for host_name, known, cause in [
            (
                "127.0.0.1",
                f"@cert-authority *.example {key['user']}{paramiko.HostKeys.hash_host(host)} {key['ec']}",
                "",
            ),
            ("127.0.0.1", f"@cert-authority [127.0.0.*]:{port} {key['authority']}", ""),
            ("localhost", f"@cert-authority * {key['authority']}", "no valid certificate"),
            ("127.0.0.1", f"@cert-authority * {key['user']}", "no valid certificate"),
            ("127.0.0.1", f"@cert-authority * {key['authority']}@revoked * {key['ec']}", "revoked"),
            ("127.0.0.1", f"{host} {key['user']}", "key has changed"),
            ("127.0.0.1", f"*,!{host} {key['ec']}", "not in"),
        ]:
            write(public, {"known_hosts": known})
            failed = quoth.ingest(f"sftp://{host_name}:{port}{public}/docs").failed
            assert [cause in note.reason for note in failed] == [True] * bool(cause), (known, failed)
    assert list(texts(quoth).values()) == ["Alpha.", "Espresso."]


def remote(monkeypatch, **options):
    monkeypatch.setenv("PATH", f"{Path(find_program('rclone')).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RCLONE_CONFIG", os.devnull)
    for name, value in options.items():
        monkeypatch.setenv(f"RCLONE_CONFIG_TEAM_{name.upper()}", value)


def test_a_remote_of_rclones_syncs_like_a_folder(quoth, tmp_path, monkeypatch):
    port, docs = free_port(), tmp_path / "served/bucket/docs"
    remote(monkeypatch, type="s3", provider="Rclone", endpoint=f"http://127.0.0.1:{port}")
    remote(monkeypatch, access_key_id=USER, secret_access_key=PASSWORD)
    write(
        docs,
        {"../.quothignore": "pay*", "a.txt": "Alpha.", "b.txt": "Bravo.", "pay.txt": "9", "-x #1/c.txt": "Charlie."},
    )
    with serving_store("s3", tmp_path / "served", port):
        assert counts(quoth.ingest("rclone:team:bucket/docs/")) == (3, 0, 0, 0)
        (write(docs, {"a.txt": "Apple!!"}) / "b.txt").unlink()
        assert counts(quoth.ingest("rclone:team:")) == (0, 1, 1, 1)
        assert texts(quoth) == {
            "rclone:team:bucket/docs/-x #1/c.txt": "Charlie.",
            "rclone:team:bucket/docs/a.txt": "Apple!!",
        }
        remote(monkeypatch, secret_access_key="wrong")
        assert (len(quoth.ingest("rclone:team:").failed), len(stale(quoth))) == (1, 2)
    assert len(quoth.remove("rclone:team:")) == 2
    with pytest.raises(UsageError, match="rclone config") as refused:
        quoth.ingest("rclone::s3,secret_access_key=hush:bucket")
    assert "hush" not in str(refused.value)


def test_a_file_whose_size_rclone_cannot_tell_is_read_as_googles_documents_are(quoth, web, monkeypatch):
    remote(monkeypatch, type="http", url=web.url, no_head="true")
    web.pages = {"/": '<a href="a.txt">a</a>', "/a.txt": "Alpha."}
    assert (quoth.ingest("rclone:team:").failed, texts(quoth)) == ([], {"rclone:team:a.txt": "Alpha."})
