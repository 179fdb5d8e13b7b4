"""What a web server's answers prove, and sites as they are."""

import gzip
import hashlib
import time
from email.utils import formatdate

import pytest

from core.storage.documents import Document
from ingestion.sources import responses
from tests.ingestion.test_leaks import KEY
from tests.support.files import counts, stale, sync_errors, texts, write_pdf
from tests.support.site import Answer

pytestmark = pytest.mark.usefixtures("quick")
FORM = "<h1>Welcome</h1><form><input type=PASSWORD></form>"


def listing(web, pages, lastmod=""):
    dated = web.sitemap(*pages).replace("</loc>", f"</loc><lastmod>{lastmod}</lastmod>")
    web.pages |= pages | {"/sitemap.xml": dated}
    web.requests.clear()
    return f"{web.url}/sitemap.xml"


def said(quoth, web):
    return {source.removeprefix(web.url): text for source, text in texts(quoth).items()}


def asked(web):
    return sorted(request for request in web.requests if request[0] not in ("/robots.txt", "/sitemap.xml"))


def moved(to, status=301):
    return Answer(status, headers={"Location": to})


def test_one_page_is_not_replaced_by_what_stands_in_for_it(quoth, web):
    web.pages = {"/a": "Alpha.", "/login": "Please sign in", "/notice": "Back soon", "/door": FORM, "/": "Home"}
    quoth.ingest(f"{web.url}/a")
    for answer in (moved("/login"), moved("/notice", 307), moved("/door"), moved("/"), FORM, "<p> </p>", Answer(), 404):
        web.pages["/a"] = answer
        assert (len(quoth.ingest(f"{web.url}/a").failed), said(quoth, web)) == (1, {"/a": "Alpha."}), answer
    web.pages["/new"] = ("redirect", "/login")
    assert "sign-in" in quoth.ingest(f"{web.url}/new").failed[0].reason


def test_a_file_is_not_replaced_by_a_page(quoth, web, docs):
    web.pages["/a.pdf"] = write_pdf(docs / "a.pdf", "Alpha.").read_bytes()
    quoth.ingest(f"{web.url}/a.pdf")
    web.pages["/a.pdf"] = Answer(body=b"Back soon")
    assert ("in place of" in quoth.ingest(f"{web.url}/a.pdf").failed[0].reason, len(stale(quoth))) == (True, 1)


def test_pages_that_really_move_or_change_are_followed(quoth, web):
    pages = {"/a": "Alpha.", "/b": "Bravo.", "/c": "The fee is now 240.", "/d": ("redirect", "/d-now"), "/e": "Echo."}
    web.pages["/d-now"] = "Delta."
    quoth.ingest(sitemap := listing(web, pages))
    web.pages |= {"/a": ("redirect", "/a/"), "/b": moved("/b-new"), "/c": ("redirect", "/fees"), "/e": "Eagle."}
    web.pages |= {"/a/": "Apple.", "/b-new": "Berry.", "/fees": "The fee is now 180.", "/d-now": "Date."}
    assert quoth.ingest(sitemap).failed == []
    assert list(said(quoth, web).values()) == ["Apple.", "Berry.", "The fee is now 180.", "Date.", "Eagle."]


def test_a_notice_with_a_number_of_its_own_on_each_page_replaces_none(quoth, web):
    quoth.ingest(sitemap := listing(web, {"/a": "Alpha.", "/b": "Bravo.", "/c": "Charlie."}))
    web.pages |= dict.fromkeys(("/a", "/b"), lambda _: f"Down for maintenance. Request {time.time_ns():x}")
    assert (len(quoth.ingest(sitemap).failed), list(said(quoth, web).values())) == (2, ["Alpha.", "Bravo.", "Charlie."])
    assert "2 documents failed" in sync_errors(quoth)[0]


def test_a_notice_inside_the_sites_frame_is_told_from_an_edit_of_every_page(quoth, web):
    def framed(*said):
        return {
            f"/{n}": f"<p>Acme makes pumps, valves and fans in Leeds.</p><p>{text}</p>" for n, text in enumerate(said)
        }

    quoth.ingest(listing(web, framed("Alpha.", "Bravo.")))
    assert len(quoth.ingest(listing(web, framed("Back soon.", "Back soon."))).failed) == 2
    assert quoth.ingest(listing(web, framed("Apple.", "Berry."))).updated == 2


def test_the_pages_of_an_emptied_part_of_an_index_speak_for_themselves(quoth, web):
    web.pages = {
        "/a": "Alpha.",
        "/b": "Bravo.",
        "/c": "Charlie.",
        "/1": web.sitemap("/a"),
        "/2": web.sitemap("/b", "/c"),
    }
    web.pages["/index"] = web.sitemap("/1", "/2", kind="sitemapindex")
    quoth.ingest(f"{web.url}/index")
    web.pages |= {"/2": web.sitemap(), "/c": 404}
    assert (quoth.ingest(f"{web.url}/index").removed, list(said(quoth, web))) == (1, ["/a", "/b"])


@pytest.mark.parametrize("left", [1, 2])
def test_the_pages_that_a_sitemap_has_mostly_lost_speak_for_themselves(quoth, web, left):
    pages = {f"/{number}": f"Page {number}." for number in range(6)}
    quoth.ingest(listing(web, pages))
    short = dict(list(pages.items())[:left])
    assert (quoth.ingest(listing(web, short)).removed, said(quoth, web)) == (0, pages)
    web.pages |= {"/4": 503, "/5": 404}
    report = quoth.ingest(listing(web, short))
    assert (report.removed, len(report.failed), len(stale(quoth)), len(said(quoth, web))) == (1, 1, 1, 5)


def test_parameters_that_name_a_page_keep_it_apart_and_are_cited(quoth, web):
    names = ["/v.html?key=HR-12", "/v.html?key=HR-13", "/w?id=5f3a9c0de1b24478a6c1d2e3"]
    web.pages = {name: f"Page {number}." for number, name in enumerate(names)}
    quoth.ingest(*(web.url + name for name in names))
    assert said(quoth, web) == web.pages
    assert quoth.remove(web.url + names[0]) == [web.url + names[0]]
    web.pages = {"/v.html?key=sesame": "One.", "/v.html?key=hush": "Two."}
    (other := quoth.collection("other")).ingest(*(web.url + name for name in web.pages))
    assert (len(texts(other)), "hush" in str(texts(other))) == (2, False)


def test_a_page_that_was_stored_without_its_id_leaves_no_copy(quoth, web):
    web.pages = {"/a": "Alpha.", "/w?id=5f3a9c0de1b24478a6c1d2e3": "New."}
    quoth.ingest(f"{web.url}/a")
    former = f"{web.url}/w#{hashlib.sha256(b'5f3a9c0de1b24478a6c1d2e3').hexdigest()[:8]}"
    quoth.resolve().documents.put([(Document(former, former, f"{web.url}/w", characters=4, meta={"a": ["b"]}), [])])
    quoth.ingest(f"{web.url}/w?id=5f3a9c0de1b24478a6c1d2e3")
    assert [each.meta for each, _ in quoth.documents()] == [{}, {"a": ["b"]}]
    assert said(quoth, web) == web.pages


def test_a_sitemaps_credentials_are_left_out(quoth, web):
    plain = {"Content-Type": "text/plain"}
    secret = {
        "/credentials.json": '{"a": 1}',
        "/.env": Answer(200, b"A=1", plain),
        "/k": Answer(200, KEY.encode(), plain),
    }
    secret["/settings"] = Answer(200, b'{"password": "x"}', {"Content-Type": "application/json"})
    report = quoth.ingest(listing(web, {"/a": "Alpha.", "/secrets": "Use the vault.", **secret}))
    assert (list(said(quoth, web)), len(report.skipped)) == (["/a", "/secrets"], 4)


def test_a_sitemap_may_have_any_name_and_form(quoth, web):
    packed = Answer(200, gzip.compress(web.sitemap("/c").encode()), {"Content-Type": "application/gzip"})
    web.pages = {"/feed?s=1": web.sitemap("/a"), "/urls.txt": f"\ufeff{web.url}/b\r\n", "/all.gz": packed}
    web.pages["/links.txt"] = "https://example.com/a"
    named, web.pages = list(web.pages), web.pages | {"/a": "Alpha.", "/b": "Bravo.", "/c": "Charlie."}
    for expected in ((4, 0, 0, 0), (0, 0, 4, 0)):
        assert counts(quoth.ingest(*(web.url + name for name in named))) == expected
    assert list(said(quoth, web)) == ["/a", "/b", "/c", "/links.txt"]


def test_the_headers_charset_counts_unless_the_page_is_plainly_unicode(quoth, web):
    cases = {"ISO-8859-2": ("Łódź", "iso8859-2"), "koi8-r": ("Да", "koi8-r"), "latin1": ("5 €", "cp1252")}
    cases |= {"iso-8859-1": ("Köln", "utf-8"), "nonsense": ("Plain", "ascii")}
    pages = {
        f"/{label}": Answer(200, text.encode(encoding), {"Content-Type": f"text/html; charset={label}"})
        for label, (text, encoding) in cases.items()
    }
    quoth.ingest(listing(web, pages))
    assert said(quoth, web) == {f"/{label}": text for label, (text, _) in cases.items()}


def test_lastmod_spares_requests_for_a_day_and_dates_the_page(quoth, web, monkeypatch):
    pages = {"/a": "Alpha.", "/b": "Bravo."}
    quoth.ingest(listing(web, pages, "2020-01-02"))
    assert {time.gmtime(each.modified)[:3] for each, _ in quoth.documents()} == {(2020, 1, 2)}
    assert (counts(quoth.ingest(listing(web, pages, "2020-01-02"))), asked(web)) == ((0, 0, 2, 0), [])
    assert quoth.ingest(listing(web, pages | {"/a": "Apple."}, today := time.strftime("%F"))).updated == 1
    assert quoth.ingest(listing(web, pages, today)).updated == 1
    quoth.ingest(listing(web, pages, "2020-01-03T10:00:00+01:00"))
    monkeypatch.setattr(responses, "_TRUSTED_SECONDS", 0)
    assert quoth.ingest(listing(web, pages | {"/b": "Berry."}, "2020-01-03T10:00:00+01:00")).updated == 1


def test_a_page_that_lastmod_spares_does_not_vouch_for_a_site_that_is_down(quoth, web):
    quoth.ingest(sitemap := listing(web, {"/a": "Alpha.", "/b": "Bravo."}, "2020-01-02"))
    web.pages |= {"/sitemap.xml": web.pages["/sitemap.xml"].replace("2020", "2021", 1), "/a": 404, "/b": 404}
    assert quoth.ingest(sitemap).removed == 0
    web.pages["/b"] = "Bravo."
    assert quoth.ingest(sitemap).removed == 1


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_waited_for(quoth, web, status):
    times = []

    def page(_):
        times.append(time.monotonic())
        when = "1" if status == 429 else formatdate(time.time(), usegmt=True)
        return Answer(status, headers={"Retry-After": when}) if len(times) == 1 else "Alpha."

    assert quoth.ingest(listing(web, {"/a": page})).added == 1
    assert times[1] - times[0] >= (status == 429)


def test_a_site_that_asks_for_a_long_pause_is_left_alone(quoth, web):
    report = quoth.ingest(listing(web, {f"/{n}": Answer(429, headers={"Retry-After": "3600"}) for n in range(20)}))
    assert (len(report.failed), len(asked(web)) <= 4, len(sync_errors(quoth))) == (20, True, 1)


def linking(text, *targets):
    return f"<p>{text}</p><nav>" + "".join(f'<a href="{target}">to</a>' for target in targets) + "</nav>"


def test_links_are_followed_under_an_address_on_request(open_quoth, web):
    quoth, start = open_quoth(), f"{web.url}/docs/"
    home = linking(
        "Home.", "a.html#top", "index.html", "sub", "/blog", "/docs-old/", "no", "mine", "shut", "mailto:a@b"
    )
    web.pages = {"/docs/": home, "/docs/index.html": home, "/docs/a.html": linking("Alpha.", "sub/"), "/docs/mine": 403}
    web.pages |= {"/docs/sub": moved("/docs/sub/"), "/docs/sub/": linking("Sub.", "b", "../"), "/docs/sub/b": "Bravo."}
    web.pages["/robots.txt"] = "User-agent: *\nDisallow: /docs/shut"
    assert quoth.ingest(start).added == 1
    assert quoth.ingest(start, follow_links=True).failed == []
    assert sorted(texts(quoth).values()) == ["Alpha.", "Bravo.", "Home.", "Sub."]
    assert not {"/blog", "/docs-old/", "/docs/shut"} & dict(web.requests).keys()

    web.requests.clear()
    assert counts(quoth.ingest(start, follow_links=True)) == (0, 0, 4, 0)
    assert 200 not in dict(asked(web)).values()
    web.pages |= {"/docs/": linking("Home.", "c"), "/docs/c": "Charlie.", "/docs/a.html": 404}
    quoth.ingest(start, follow_links=True)
    assert sorted(texts(quoth).values()) == ["Bravo.", "Charlie.", "Home.", "Sub."]
    assert quoth.remove(start, exactly=True) == [start]
    assert quoth.ingest(start, follow_links=True).added == 1
    assert (len(quoth.remove(start)), quoth.resolve().sources.syncs()) == (4, {})

    web.pages = {"*": lambda request: linking(request.path, f"{request.path}1/"), "/robots.txt": 404}
    report = open_quoth(ingest={"max_site_pages": 3}).ingest(start, follow_links=True)
    assert (report.added, "more than 3 pages" in report.failed[0].reason) == (3, True)


def test_links_are_followed_under_each_version_that_a_sitemap_lists(quoth, web):
    web.pages = {"/en/a": "Alpha.", "/other": "Other."}
    sitemap = listing(web, {"/en/": linking("Home.", "a", "/other")}, "2020-01-02")
    assert [quoth.ingest(sitemap, follow_links=follows).added for follows in (False, True, True)] == [1, 1, 0]
    assert list(said(quoth, web)) == ["/en/", "/en/a"]
