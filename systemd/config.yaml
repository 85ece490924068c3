# This counter's settings. docs/configure.md lists every key. After a change:
#     sudo -u sigstation sigstation doctor --config /etc/sigstation/config.yaml
#     sudo systemctl restart sigstation
station:
  id: counter-1 # no two counters on a broker may share one
  state_dir: /var/lib/sigstation
mqtt:
  host: 127.0.0.1 # any other host is reached over TLS
capture:
  source: scanner
# With buttons and lamps:
# bridge: {port: /dev/sigstation-bridge}
