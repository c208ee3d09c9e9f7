"""The tests of detections.mcp.yaml, in Python. The server and its stubs come from wiretrial.yaml."""

QUERY = "/alerts/queries/alerts/v2"


def test_trades_its_credentials_for_a_token_and_uses_it(mcp, backends):
    found = mcp.call_tool("falcon_search_detections").data
    assert [each["composite_id"] for each in found["results"]] == ["det-7", "det-2", "det-5"]

    exchange, *others = backends["falcon"].requests().data
    assert exchange["path"] == "/oauth2/token"
    assert exchange["text"] == "client_id=example-id&client_secret=example-secret"
    assert [each["headers"]["authorization"] for each in others] == ["Bearer example-token"] * 2


def test_finds_the_three_most_severe_detections(mcp, backends):
    search = {"filter": "status:'new'", "sort": "severity.desc", "limit": 3}
    found = mcp.call_tool("falcon_search_detections", search).data
    assert [(each["severity"], each["name"]) for each in found["results"]] == [
        (90, "Ransomware"),
        (70, "Credential dump"),
        (50, "Unusual login"),
    ]
    assert found["pagination"]["total"] == 12

    _, query, details = backends["falcon"].requests().data
    assert query["query"].items() >= {**search, "limit": "3"}.items()
    assert details["json"]["composite_ids"] == ["det-7", "det-2", "det-5"]


def test_names_the_missing_scope_after_a_403(mcp, backends):
    reply = {"status": 403, "json": {"errors": [{"message": "access denied"}]}}
    backends["falcon"].stub({"when": {"path": QUERY}, "reply": reply})

    [error] = mcp.call_tool("falcon_search_detections", expect={"error": "Permission denied"}).data["results"]
    assert error["required_scopes"] == ["Alerts:read"]
    assert error["details"]["status_code"] == 403


def test_reports_a_429_and_does_not_try_again(mcp, backends):
    reply = {"status": 429, "headers": {"retry-after": 1}, "json": {"errors": [{"message": "slow down"}]}}
    backends["falcon"].stub({"when": {"path": QUERY}, "reply": reply})

    [error] = mcp.call_tool("falcon_search_detections", expect={"error": "Rate limit exceeded"}).data["results"]
    assert error["details"]["status_code"] == 429
    assert [each["path"] for each in backends["falcon"].requests().data] == ["/oauth2/token", QUERY]
