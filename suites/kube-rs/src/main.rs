//! The operator that ../../support/operator.ts describes, on kube-rs.
use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use kube::runtime::controller::{self, Action, Controller};
use kube::runtime::finalizer::{Event, finalizer};
use kube::runtime::wait::{await_condition, conditions};
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::json;
use std::{error::Error, sync::Arc, time::Duration};

struct Context {
    kind: ApiResource,
    widgets: Api<DynamicObject>,
    config_maps: Api<ConfigMap>,
}

async fn install(client: Client) -> Result<(), Box<dyn Error>> {
    let definition: CustomResourceDefinition = serde_json::from_slice(&std::fs::read(std::env::var("DEFINITION")?)?)?;
    let (api, name) = (Api::<CustomResourceDefinition>::all(client), definition.name_any());
    api.patch(&name, &PatchParams::apply("widgets"), &Patch::Apply(definition)).await?;
    await_condition(api, &name, conditions::is_crd_established()).await?;
    Ok(())
}

async fn reconcile(event: Event<DynamicObject>, context: &Context) -> kube::Result<Action> {
    let (widget, name, owner) = match &event {
        Event::Apply(widget) => (widget, widget.name_any(), widget.controller_owner_ref(&context.kind)),
        Event::Cleanup(widget) => (widget, widget.name_any() + "-last", None),
    };
    let config_map = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": { "name": name, "ownerReferences": owner.as_slice() },
        "data": { "message": widget.data["spec"]["message"] },
    });
    context.config_maps.patch(&name, &PatchParams::apply("widgets"), &Patch::Apply(config_map)).await?;
    if let Event::Apply(_) = event {
        let status = json!({ "status": { "observedGeneration": widget.metadata.generation } });
        context.widgets.patch_status(&name, &PatchParams::default(), &Patch::Merge(status)).await?;
    }
    Ok(Action::await_change())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let client = Client::try_default().await?;
    install(client.clone()).await?;
    let kind = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Widget"));
    let widgets = Api::default_namespaced_with(client.clone(), &kind);
    let config_maps = Api::default_namespaced(client);
    Controller::new_with(widgets.clone(), Default::default(), kind.clone())
        .owns(config_maps.clone(), Default::default())
        .run(
            |widget, context: Arc<Context>| async move {
                finalizer(&context.widgets, "example.com/last-message", widget, |event| reconcile(event, &context)).await
            },
            |_, _, _| Action::requeue(Duration::from_secs(1)),
            Arc::new(Context { kind, widgets, config_maps }),
        )
        .for_each(|result| async {
            match result {
                // Listing again would hide a watch that does not work.
                Err(controller::Error::QueueError(error)) => panic!("{error:?}"),
                Err(error) => eprintln!("{error:?}"),
                Ok(_) => {}
            }
        })
        .await;
    Ok(())
}
