"""Which addresses are the API's. All others are Streamlit's, which answers any path with its page."""

HEALTH = "/api/health"
DOCUMENTS = "/api/documents"
METRICS = "/metrics"
REFERENCE = "/docs"
SPECIFICATION = "/openapi.json"


def is_for_programs(path: str) -> bool:
    return f"{path}/".startswith(("/api/", "/v1/", f"{METRICS}/"))


def is_api(path: str) -> bool:
    return is_for_programs(path) or path in (REFERENCE, SPECIFICATION)
