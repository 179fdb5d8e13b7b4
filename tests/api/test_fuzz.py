"""Schemathesis makes requests from the specification, valid and invalid."""

import subprocess
import sys
from pathlib import Path

from core.storage.tokens import Role


def test_no_request_gives_a_5xx_or_a_reply_outside_the_specification(site, docs, tmp_path):
    # Its token reaches one collection, so that what it uploads and deletes troubles no other test.
    secret = site.quoth.home.tokens.create("fuzzer", Role.WRITE, ["fuzzed"])
    (docs / "pump.txt").write_text("The pump is blue.")
    site.quoth.collection("fuzzed").ingest(docs)
    options = (
        "--checks not_a_server_error,response_schema_conformance,content_type_conformance,status_code_conformance "
        "--phases fuzzing --max-examples 15 --seed 1 --generation-database none --request-timeout 120 "
        "--suppress-health-check all --no-color"
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site.address}/openapi.json", *options.split()]
    done = subprocess.run(
        [*command, "--header", f"Authorization: Bearer {secret}"], capture_output=True, text=True, cwd=tmp_path
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert 'quoth_requests_total{route="search",status="200"}' in site.call("GET", "/metrics").text
