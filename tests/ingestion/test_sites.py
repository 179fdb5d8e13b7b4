"""Web sites, by their sitemaps."""

import gzip

import pytest

from tests.support.files import counts, found
from tests.support.site import Site


@pytest.fixture
def site():
    with Site() as site:
        site.pages = {"/a": "<p>Alpha.</p>", "/b": "<p>Bravo.</p>", "/sitemap.xml": site.sitemap("/a", "/b")}
        yield site


def sync(quoth, site):
    site.requests.clear()
    return quoth.ingest(f"{site.url}/sitemap.xml")


def test_a_site_keeps_to_its_host_and_its_robots_file(quoth, site):
    with Site() as other:
        listed = ["/a#top", "/a", "/private/c", "/d.txt", "/out", "/in", "/song.mp3", f"{other.url}/e", "ftp://x/y"]
        site.pages |= {
            "/robots.txt": "User-agent: *\nDisallow: /private/\nDisallow: /*.txt$",
            "/sitemap.xml": site.sitemap("/one.xml", "/two.xml.gz", "/sitemap.xml", other.url, kind="sitemapindex"),
            "/one.xml": site.sitemap(*listed),
            "/two.xml.gz": gzip.compress(site.sitemap("/b").encode()),
            "/out": ("redirect", f"{other.url}/e"),
            "/in": ("redirect", "/private/c"),
            "/song.mp3": b"ID3",
        }
        report = sync(quoth, site)
    assert (counts(report), report.failed, len(report.skipped)) == ((2, 0, 0, 0), [], 8)
    assert sorted(found(quoth, "alpha bravo")) == [f"{site.url}/a", f"{site.url}/b"]
    assert other.requests == []
    assert not {"/private/c", "/d.txt"} & dict(site.requests).keys()


def test_the_next_sync_asks_what_has_changed_and_forgets_what_is_gone(quoth, site):
    names = [f"/{number}" for number in range(12)]
    site.pages |= {name: f"<p>Page {name}.</p>" for name in names} | {"/sitemap.xml": site.sitemap("/a", "/b", *names)}
    sync(quoth, site)
    assert 1 < site.most_at_once <= 4
    site.pages |= {"/a": "<p>Apple.</p>", "/b": 410, "/0": 500, "/sitemap.xml": site.sitemap("/a", "/b", *names[:-1])}
    report = sync(quoth, site)
    assert (counts(report), len(report.failed)) == ((0, 1, 10, 2), 1)
    assert [status for _, status in site.requests].count(304) == 10
    assert found(quoth, "apple alpha bravo") == [f"{site.url}/a"]
    assert [each.state for each, _ in quoth.documents() if each.error] == ["stale"]
    site.pages["/0"] = "<p>Page /0.</p>"
    assert not sync(quoth, site).failed
    assert not any(each.error for each, _ in quoth.documents())
    assert len(quoth.remove(f"{site.url}/sitemap.xml")) == 12


@pytest.mark.parametrize(
    ("path", "page", "cause"),
    [
        ("/sitemap.xml", 404, "answered 404"),
        ("/sitemap.xml", "<html><p>Sign in</p></html>", "not a whole sitemap"),
        ("/sitemap.xml", "<urlset><url><loc>/a</loc></url><url>", "not a whole sitemap"),
        ("/sitemap.xml", "<urlset/>", "lists no page"),
        ("/sitemap.xml", "<sitemapindex><sitemap><loc>/lost.xml</loc></sitemap></sitemapindex>", "answered 404"),
        (
            "/sitemap.xml",
            f"<urlset>{''.join(f'<url><loc>/{n}</loc></url>' for n in range(4))}</urlset>",
            "than 3 pages",
        ),
        ("/robots.txt", 503, "503 for robots.txt"),
    ],
)
def test_a_site_that_cannot_be_listed_removes_nothing(open_quoth, site, path, page, cause):
    quoth = open_quoth(ingest={"max_site_pages": 3})
    sync(quoth, site)
    site.pages[path] = page
    [failure] = sync(quoth, site).failed
    assert cause in failure.reason
    assert cause in quoth.resolve().sources.syncs()[f"{site.url}/sitemap.xml"].error
    assert (len(quoth.documents()), len(site.requests) <= 3) == (2, True)


def test_pages_that_come_to_lead_to_a_sign_in_on_another_host_stay(quoth, site):
    sync(quoth, site)
    with Site() as other:
        site.pages |= dict.fromkeys(("/a", "/b"), ("redirect", f"{other.url}/sign-in"))
        report = sync(quoth, site)
    assert (report.removed, len(report.failed), other.requests) == (0, 2, [])
    assert [each.state for each, _ in quoth.documents()] == ["stale", "stale"]
