"""An S3 bucket whose key is limited to the folder `docs`, and whose listings can be made to fail as real ones do."""

from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from tests.support.site import Answer

_DENIED = Answer(403, b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>")
_DATED = {"Last-Modified": "Thu, 02 Jan 2020 00:00:00 GMT"}


class Bucket:
    """Answers for every path of a `Site`. A listing comes in parts of two entries."""

    def __init__(self, objects):
        self.objects, self.unlisted, self.second_part, self.body = objects, set(), None, None

    def __call__(self, request):
        address = urlsplit(request.path)
        key, query = unquote(address.path).removeprefix("/bucket").lstrip("/"), dict(parse_qsl(address.query))
        if key:
            if key not in self.objects:  # S3 tells that only to a key that may list the whole bucket
                return _DENIED
            return Answer(200, self.body or self.objects[key].encode(), _DATED)
        if not (prefix := query.get("prefix", "")).startswith("docs/"):
            return _DENIED
        if (start := int(query.get("continuation-token", 0))) and self.second_part:
            return self.second_part
        inside = (key.removeprefix(prefix) for key in self.objects.keys() - self.unlisted if key.startswith(prefix))
        names = sorted({prefix + "".join(name.partition("/")[:2]) for name in inside})
        entries = "".join(map(self._entry, names[start : start + 2]))
        more = f"<IsTruncated>{str(len(names) > start + 2).lower()}</IsTruncated>"
        token = f"<NextContinuationToken>{start + 2}</NextContinuationToken>"
        return Answer(200, f"<ListBucketResult><Name>bucket</Name>{more}{token}{entries}</ListBucketResult>".encode())

    def _entry(self, name):
        if name not in self.objects:
            return f"<CommonPrefixes><Prefix>{escape(name)}</Prefix></CommonPrefixes>"
        text = self.objects[name]
        return f"<Contents><Key>{escape(name)}</Key><Size>{len(text)}</Size><ETag>{escape(text)}</ETag></Contents>"
