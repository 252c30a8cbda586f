global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  # The alerts look for this name.
  - job_name: weir
    scheme: https
    authorization: {credentials_file: /etc/weir/read-token}
    tls_config: {ca_file: /etc/weir/ca.crt, server_name: weir}
    # A service's name has an address for each of its containers.
    dns_sd_configs:
      - {names: [node, router], type: A, port: 7071, refresh_interval: 15s}
