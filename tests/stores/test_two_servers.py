import httpx2

from tests.support.commands import serving
from tests.support.stores import wait_until


def test_two_servers_on_one_catalog_answer_alike_after_an_upload_to_one(database, tmp_path, monkeypatch):
    (tmp_path / "shared").mkdir()
    monkeypatch.setenv("QUOTH_CATALOG__URL", database)
    monkeypatch.setenv("QUOTH_CATALOG__UPLOADS", str(tmp_path / "shared"))
    with serving() as one, httpx2.Client(timeout=120) as client:
        monkeypatch.setenv("QUOTH_HOME", str(tmp_path / "other"))
        with serving() as other:
            client.post(f"{one}/api/documents", files={"file": ("pump.txt", b"The pump is blue.")}).raise_for_status()
            wait_until(lambda: not client.get(f"{one}/api/progress").json()["busy"])
            first, second = (
                client.post(f"{address}/api/ask", json={"question": "What colour is the pump?"}).json()
                for address in (one, other)
            )
    assert first["answer"] == "The pump is blue. [1]"
    assert second == first
