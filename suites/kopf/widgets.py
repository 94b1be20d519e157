"""The operator that ../support/operator.ts describes, on kopf and the Python client."""

import json
import os

import kopf
from kubernetes import client, config

WIDGETS = ("example.com", "v1", "widgets")


def unless(status, call, *args):
    """None if the server answers with that status."""
    try:
        return call(*args)
    except client.ApiException as error:
        if error.status != status:
            raise
        return None


def write(config_map):
    api, metadata = client.CoreV1Api(), config_map["metadata"]
    if not unless(409, api.create_namespaced_config_map, metadata["namespace"], config_map):
        api.patch_namespaced_config_map(metadata["name"], metadata["namespace"], config_map)


def config_map_of(widget, suffix=""):
    metadata = {"name": widget["metadata"]["name"] + suffix, "namespace": widget["metadata"]["namespace"]}
    return {"metadata": metadata, "data": {"message": widget["spec"]["message"]}}


def write_child(widget):
    child = config_map_of(widget)
    kopf.append_owner_reference(child, owner=widget)
    write(child)


@kopf.on.startup()
def install(settings, **_):
    settings.persistence.finalizer = "example.com/last-message"
    # By default it is in the status too, from which the schema would prune it.
    settings.persistence.progress_storage = kopf.AnnotationsProgressStorage()
    config.load_kube_config()
    with open(os.environ["DEFINITION"]) as file:
        unless(409, client.ApiextensionsV1Api().create_custom_resource_definition, json.load(file))


@kopf.on.create(*WIDGETS)
@kopf.on.update(*WIDGETS)
def reconcile(body, meta, patch, **_):
    write_child(body)
    patch.status["observedGeneration"] = meta["generation"]


@kopf.on.delete(*WIDGETS)
def finalize(body, **_):
    write(config_map_of(body, "-last"))


@kopf.on.event("v1", "configmaps")
def replace_child(type, name, namespace, **_):
    if type != "DELETED":
        return
    group, version, plural = WIDGETS
    read = client.CustomObjectsApi().get_namespaced_custom_object
    widget = unless(404, read, group, version, namespace, plural, name)
    if widget and "deletionTimestamp" not in widget["metadata"]:
        write_child(widget)
