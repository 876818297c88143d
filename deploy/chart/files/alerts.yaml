groups:
  - name: allot
    rules:
      - alert: AllotDown
        expr: absent(allot_ledger_owner)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No allot replica can be scraped.
          description: If it is down and fails closed, pods cannot be created outside the exempt namespaces.
      - alert: AllotCallsFailing
        expr: sum(rate(apiserver_admission_webhook_rejection_count{name=~"(quota|changes).allot.dev", error_type="calling_webhook_error"}[5m])) > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: The API server refuses writes because its calls to allot fail.
          description: Check the Service's endpoints, the NetworkPolicy and the webhook's caBundle.
      - alert: AllotNoLedgerOwner
        expr: max(allot_ledger_owner) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica owns the ledger, so writes under a quota get 429.
          description: This has lasted longer than the wait after a crash. The log names the cause.
      - alert: AllotCacheStale
        expr: max by (resource) (allot_cache_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: allot's view of {{ $labels.resource }} is {{ $value | humanizeDuration }} old.
          description: Its watch is broken. The log names the cause.
      - alert: AllotSlowReviews
        expr: histogram_quantile(0.99, sum by (le) (rate(allot_review_duration_seconds_bucket[5m]))) > 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One review in a hundred takes over 2 s, which is close to the webhook's timeout.
          description: Check allot's CPU throttling and the API server's latency.
      - alert: AllotCertificateExpiring
        expr: min(allot_certificate_expiry_timestamp_seconds) - time() < 3 * 24 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: allot's certificate expires in {{ $value | humanizeDuration }}.
          description: Renewal has failed, or the new certificate file was refused. The log names the cause.
      - alert: AllotQuotaAlmostFull
        expr: >-
          max by (kind, namespace, name, resource) (allot_quota_used)
          / max by (kind, namespace, name, resource) (allot_quota_hard > 0) > 0.9
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} has used {{ $value | humanizePercentage }} of its {{ $labels.resource }}."
          description: Run `allot status -A` to see the largest users.
