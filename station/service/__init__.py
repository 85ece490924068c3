"""The daemon: requests come in over MQTT, one worker answers them in order, and verdicts go out through the outbox."""
