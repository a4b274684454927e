# SPDX-License-Identifier: MIT
# Example alerts for Prometheus, on what "bloomctl metrics" prints. Name this file in rule_files.
groups:
  - name: bloom
    rules:
      - alert: BloomHasNoRule
        expr: absent(bloom_rule_packets_total)
        for: 15m
        annotations:
          summary: There is no rule, or no module.
      - alert: BloomDamaged
        expr: bloom_damaged > 0
        annotations:
          summary: "{{ $labels.name }} could not be restored."
      - alert: BloomSourceFailing
        expr: bloom_source_failing > 0
        for: 3h
        annotations:
          summary: "{{ $labels.source }} fails or is refused; see journalctl -u bloom-refresh."
      - alert: BloomSourceOld
        expr: time() - bloom_source_good_timestamp_seconds > 2 * 86400
        annotations:
          summary: "{{ $labels.source }} of {{ $labels.list }} is over two days old."
      - alert: BloomFilterOverfull
        expr: bloom_predicted_error_ratio > bloom_promised_error_ratio
        for: 15m
        annotations:
          summary: "{{ $labels.name }} is over its capacity."
      - alert: BloomBansRefused
        expr: increase(bloom_list_bans_refused_total[15m]) > 0
        annotations:
          summary: "{{ $labels.name }} has had no room for a ban."
      - alert: BloomNamesFlooded
        expr: rate(bloom_refused_packets_total[5m]) > 0
        annotations:
          summary: A flood has filled the memory for names, so names in split messages pass.
      - alert: BloomEventsMissed
        expr: rate(bloom_missed_events_total[5m]) > 0
        for: 10m
        annotations:
          summary: A watcher is too slow for the events.
