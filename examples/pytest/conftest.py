"""Fixtures that give each test a clean cluster. They need `keelson` on the PATH."""

import subprocess

import pytest
from kubernetes import client, config


class Kit:
    """The objects of keelson.test/v1. Each has had its effect when `create` returns."""

    GROUP = ("keelson.test", "v1")

    def __init__(self, api):
        self.objects = client.CustomObjectsApi(api)

    def create(self, kind, **spec):
        body = {"apiVersion": "keelson.test/v1", "kind": kind, "metadata": {"generateName": "test-"}, "spec": spec}
        return self.objects.create_cluster_custom_object(*self.GROUP, f"{kind.lower()}s", body)

    def delete_all(self, plural):
        self.objects.delete_collection_cluster_custom_object(*self.GROUP, plural)


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """The admin's client of one server for the whole run."""
    folder = tmp_path_factory.mktemp("keelson")
    command = ["keelson", "up", f"--dir={folder}", "--port=0", "--in-memory", "--nodes=3", "--test-api"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "is ready" in server.stdout.readline()
            yield config.new_client_from_config(str(folder / "kubeconfig"))
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def clean(api):
    return Kit(api).create("Snapshot")["metadata"]["name"]


@pytest.fixture(autouse=True)
def kit(api, clean):
    """Puts the cluster back after each test. pytest shows the requests of one that has failed."""
    kit = Kit(api)
    yield kit
    print(kit.create("RequestReview", clear=True)["status"]["timeline"])
    kit.delete_all("faults")
    kit.delete_all("podscripts")
    kit.create("Restore", snapshot=clean)
