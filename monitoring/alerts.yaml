# Prometheus rules for keelson, scraped as the job "apiserver". docs/runbook.md says what to do about each.
groups:
  - name: keelson
    rules:
      - alert: KeelsonDown
        expr: up{job="apiserver"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer."
      - alert: KeelsonStorageUnavailable
        expr: keelson_storage_available{job="apiserver"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} cannot use its store."
      - alert: KeelsonEtcdFull
        expr: keelson_etcd_out_of_space{job="apiserver"} == 1
        labels: { severity: critical }
        annotations:
          summary: "etcd is out of space, and refuses writes."
      - alert: KeelsonEtcdRestored
        expr: increase(keelson_etcd_restores_total{job="apiserver"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "etcd has lost writes that {{ $labels.instance }} had seen."
      - alert: KeelsonMemoryNearLimit
        # V8 can give up on a heap that stays above 80% of its limit.
        expr: >-
          process_resident_memory_bytes{job="apiserver"} / keelson_memory_limit_bytes > 0.9
          or nodejs_heap_size_used_bytes{job="apiserver"} / keelson_heap_limit_bytes > 0.75
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is running out of memory."
      - alert: KeelsonThreadDelayed
        expr: nodejs_eventloop_lag_p99_seconds{job="apiserver"} > 0.25
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Requests wait for the thread of {{ $labels.instance }}."
      - alert: KeelsonRequestsTerminated
        expr: >-
          sum by (instance) (rate(apiserver_request_terminations_total{job="apiserver"}[5m]))
          / sum by (instance) (rate(apiserver_request_total{job="apiserver"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the requests to {{ $labels.instance }} time out or are shed."
      - alert: KeelsonWebhookFailing
        expr: >-
          sum by (name) (rate(apiserver_admission_webhook_rejection_count{job="apiserver", error_type="calling_webhook_error"}[5m])) > 0
          or sum by (name) (rate(apiserver_admission_webhook_fail_open_count{job="apiserver"}[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Calls to the webhook {{ $labels.name }} fail."
      - alert: KeelsonClientCertificateExpiring
        # Prometheus 3 writes the bound with a decimal point.
        expr: increase(apiserver_client_certificate_expiration_seconds_bucket{job="apiserver", le=~"604800(\\.0)?"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "A client of {{ $labels.instance }} has a certificate that ends within a week."
