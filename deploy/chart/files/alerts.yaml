groups:
  - name: allot
    rules:
      - alert: AllotDown
        expr: absent(allot_ledger_owner)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No allot replica can be scraped.
          description: If it is down, the writes that an enforcing quota covers are refused.
      - alert: AllotCallsFailing
        expr: sum(rate(apiserver_admission_webhook_rejection_count{name=~".*[.]allot[.]dev", error_type="calling_webhook_error"}[5m])) > 0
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
          summary: No replica leads, so writes under a quota get 429.
          description: This has lasted longer than the wait after a crash. The log names the cause.
      - alert: AllotNoStandby
        expr: max(allot_has_standby) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The leader has no standby, so its crash would pause writes under a quota for about 50 s.
          description: Check that a second replica is ready and can reach the leader's port.
      - alert: AllotAdmittedAfterCrash
        expr: max(max_over_time(allot_admitting_after_crash[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: allot admitted writes after a crash without knowing those in flight.
          description: A quota may be over its limit. Run `allot status -A`.
      - alert: AllotSwitchedOff
        expr: max(allot_webhook_registered) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No write reaches allot, so no quota is enforced.
          description: Its ValidatingWebhookConfiguration is missing or empty. `helm upgrade` brings it back.
      - alert: AllotQuotaNotEnforced
        expr: max by (reason) (allot_quotas_not_enforced{reason!~"AuditMode|WarnMode|NoMembers|WebhookMissing|WebhookEdited"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} ClusterQuotas are not enforced, for the reason {{ $labels.reason }}."
          description: Run `kubectl get clusterquotas`, and describe those that are not enforced.
      - alert: AllotUsageWithheld
        expr: max(allot_usage_withheld) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Prometheus may not read the series of quotas, so their alerts and panels are empty.
          description: Bind the ClusterRole allot-metrics to its ServiceAccount, and have it send its token.
      - alert: AllotWebhookEdited
        expr: max(allot_webhook_edited) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An edit of allot's webhook selectors lets a tenant escape every quota by a label.
          description: The log and each ClusterQuota's Enforced condition name the label.
      - alert: AllotLogLinesDropped
        expr: sum(increase(allot_log_lines_dropped_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: allot dropped log lines, since their reader was too slow.
          description: Verdicts are not affected.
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
      - alert: AllotTeamRefused
        expr: sum by (kind, name, namespace, mode) (rate(allot_refusals_total[10m])) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} keeps objecting to writes in {{ $labels.namespace }}, in {{ $labels.mode }} mode."
          description: Run `allot status -n {{ $labels.namespace }}` to see the workloads.
      - alert: AllotRaiseEnding
        expr: min by (kind, namespace, name, resource) (allot_quota_raise_in_use_end_timestamp_seconds) - time() < 3 * 24 * 3600
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "A raise of {{ $labels.kind }} {{ $labels.name }} ends in {{ $value | humanizeDuration }}, and its room for {{ $labels.resource }} is in use."
          description: Nothing is evicted when it ends, but growth is refused until usage is below the limit.
      - alert: AllotReserveInUse
        expr: max by (kind, namespace, name, resource) (allot_quota_reserve_used) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The reserve of {{ $labels.kind }} {{ $labels.name }} for {{ $labels.resource }} has been in use for 30 minutes."
          description: Other rollouts may find no room. `allot status -A` names the workloads that keep it.
      - alert: AllotHoursRunningOut
        expr: min by (kind, namespace, name, resource) (allot_quota_hours_run_out_timestamp_seconds) - time() < 3 * 24 * 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "At the present rate, the hours of {{ $labels.resource }} of {{ $labels.kind }} {{ $labels.name }} run out within three days, and before the period ends."
          description: New pods are then refused until the next period. `allot status -A` gives the day.
      - alert: AllotHoursAlmostSpent
        expr: >-
          min by (kind, namespace, name, resource) (allot_quota_hours_left)
          / max by (kind, namespace, name, resource) (allot_quota_hours_hard > 0) < 0.1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.name }} has {{ $value | humanizePercentage }} of its hours of {{ $labels.resource }} left."
          description: The rest is spent, or committed to running pods. `allot usage --by namespace` shows who spent it.
