import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.io.File;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The operator that ../support/operator.ts describes, on fabric8. */
public class Operator {
  public record Spec(String message) {}

  public record Status(long observedGeneration) {}

  @Group("example.com")
  @Version("v1")
  public static class Widget extends CustomResource<Spec, Status> implements Namespaced {}

  static final String FINALIZER = "example.com/last-message";
  static final KubernetesClient client = new KubernetesClientBuilder().build();
  static final BlockingQueue<String> names = new LinkedBlockingQueue<>();

  public static void main(String[] args) throws InterruptedException {
    // The client's threads would keep a failed operator alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> exit(error));
    install();
    var widgets = client.resources(Widget.class).inNamespace("default").runnableInformer(0);
    follow(widgets);
    follow(client.configMaps().inNamespace("default").runnableInformer(0));
    while (true) {
      var widget = widgets.getStore().getByKey("default/" + names.take());
      try {
        if (widget != null) reconcile(client.getKubernetesSerialization().clone(widget));
      } catch (KubernetesClientException error) {
        // The informer was behind, and its next event brings the name again.
        if (error.getCode() != 409 && error.getCode() != 404) throw error;
      }
    }
  }

  static void install() {
    var definition = client.apiextensions().v1().customResourceDefinitions().load(new File(System.getenv("DEFINITION")));
    definition.serverSideApply();
    definition.waitUntilCondition(
        stored -> stored.getStatus() != null && stored.getStatus().getConditions().stream()
            .anyMatch(each -> each.getType().equals("Established") && each.getStatus().equals("True")),
        1, TimeUnit.MINUTES);
  }

  /** A Widget and its child have the same name. */
  static <T extends HasMetadata> void follow(SharedIndexInformer<T> informer) {
    informer.addEventHandler(new ResourceEventHandler<T>() {
      public void onAdd(T object) {
        names.add(object.getMetadata().getName());
      }

      public void onUpdate(T before, T object) {
        onAdd(object);
      }

      public void onDelete(T object, boolean isStale) {
        onAdd(object);
      }
    });
    // Listing again would hide a watch that does not work.
    informer.exceptionHandler((isStarted, error) -> exit(error)).run();
  }

  static void reconcile(Widget widget) {
    if (widget.isMarkedForDeletion()) {
      client.resource(configMapOf(widget, "-last").build()).serverSideApply();
      if (widget.removeFinalizer(FINALIZER)) client.resource(widget).update();
    } else if (widget.addFinalizer(FINALIZER)) {
      client.resource(widget).update();
    } else {
      var child = configMapOf(widget, "").build();
      child.addOwnerReference(widget).setController(true);
      client.resource(child).serverSideApply();
      widget.setStatus(new Status(widget.getMetadata().getGeneration()));
      client.resource(widget).updateStatus();
    }
  }

  static ConfigMapBuilder configMapOf(Widget widget, String suffix) {
    return new ConfigMapBuilder()
        .withNewMetadata().withNamespace("default").withName(widget.getMetadata().getName() + suffix).endMetadata()
        .addToData("message", widget.getSpec().message());
  }

  static boolean exit(Throwable error) {
    error.printStackTrace();
    System.exit(1);
    return false;
  }
}
