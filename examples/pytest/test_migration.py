import pytest
from kubernetes import client, watch


def migrate(api):
    """The code under test: runs a Job, and returns what it printed."""
    batch, core = client.BatchV1Api(api), client.CoreV1Api(api)
    pod = {"restartPolicy": "Never", "containers": [{"name": "migrate", "image": "migrate:1"}]}
    batch.create_namespaced_job("default", {"metadata": {"name": "migrate"}, "spec": {"backoffLimit": 0, "template": {"spec": pod}}})
    for event in watch.Watch().stream(batch.list_namespaced_job, "default", timeout_seconds=20):
        status = event["object"].status
        if status.succeeded or status.failed:
            name = core.list_namespaced_pod("default", label_selector="job-name=migrate").items[0].metadata.name
            log = core.read_namespaced_pod_log(name, "default", _preload_content=False).data.decode()
            if status.failed:
                raise RuntimeError(log)
            return log
    raise TimeoutError("the Job did not end")


def test_returns_the_log(api, kit):
    kit.create("PodScript", image="migrate:*", logs="3 tables changed")
    assert migrate(api) == "3 tables changed"


def test_says_why_the_job_failed(api, kit):
    kit.create("PodScript", image="migrate:*", exitCode=1, logs="no such table")
    with pytest.raises(RuntimeError, match="no such table"):
        migrate(api)


def test_passes_on_a_refusal(api, kit):
    kit.create("Fault", verb="create", resource="jobs", status=403)
    with pytest.raises(client.ApiException, match="Forbidden"):
        migrate(api)


def test_needs_only_these_rights(api, kit):
    migrate(api)
    rules = kit.create("RequestReview", user="admin")["status"]["rules"]["namespaces"]["default"]
    assert {rule["resources"][0]: rule["verbs"] for rule in rules} == {"jobs": ["create", "watch"], "pods": ["list"], "pods/log": ["get"]}
