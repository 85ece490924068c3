import re
from pathlib import Path

import msgspec
import pytest

from station import synthetic
from station.config.load import ConfigError, load_config
from station.config.policy import AmountLimit, PolicyConfig
from station.config.schema import Config, MqttConfig
from station.policy import Policy
from tests.service.support import sigstation

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "config" / "sigstation.yaml"
MINIMAL = """\
station: {id: counter-1, state_dir: /var/lib/sigstation}
mqtt: {host: 127.0.0.1, port: 1883}      # TLS is the default for every host but loopback
capture:
  source: scanner
  device: "pnm:0"
  options: {filename: glass.pgm}         # passed to the SANE backend
"""


@pytest.fixture
def write(tmp_path):
    def written(text):
        path = tmp_path / "config.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return written


def mistakes(path):
    with pytest.raises(ConfigError) as error:
        load_config(path)
    return error.value.mistakes


def test_the_defaults_are_safe(write):
    config = load_config(write(MINIMAL))
    assert config.capture.options == {"filename": "glass.pgm"}
    assert (config.mqtt.allow_enrol, config.mqtt.allow_erase, config.retention.probe_days) == (False, False, None)
    assert config.policy.for_amount(None, None) == Policy()


@pytest.mark.parametrize(
    ("host", "tls"),
    [("127.0.0.1", False), ("::1", False), ("localhost", False), ("10.0.0.5", True), ("localhost.example", True)],
)
def test_tls_is_the_default_off_loopback(host, tls):
    config = msgspec.convert({"host": host}, MqttConfig)
    assert (config.uses_tls, config.broker_port) == (tls, 8883 if tls else 1883)


def test_the_example_is_right_with_and_without_its_comments(write):
    plain = load_config(EXAMPLE)
    full = load_config(write(re.sub(r"(?m)^( *)# ( *(- \{|[a-z_]+:( |$)))", r"\1\2", EXAMPLE.read_text())))
    assert list(full.forms["withdrawal"].zones) == ["first", "second"]
    assert full.bridge is not None
    assert msgspec.structs.replace(full.policy, by_amount=()) == plain.policy == PolicyConfig()


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "configure.md").read_text()
    for section in msgspec.structs.fields(Config):
        keys = getattr(section.type, "__struct_fields__", None)
        for name in [f"{section.name}.{key}" for key in keys] if keys else [section.name]:
            assert f"`{name}" in manual


def test_every_mistake_is_reported_at_once_with_key_and_line(write):
    path = write("""\
station: {id: a/b, statedir: x}
mqtt:
  port: 99999
  ca_file: absent.pem
  port: 1883
capture: {source: scaner}
verifier: {models: nowhere}
policy:
  forgeries_accepted: 2%
  by_amount:
    - {currency: EUR, from_amount: 10.50}
forms:
  slip: {width_mm: 100, height_mm: 50, zones: {a: {x_mm: 90, y_mm: 0, width_mm: 20, height_mm: 10}}}
  card: {width_mm: 100, height_mm: 50, blank: config.yaml, zones: {a: {x_mm: 0, y_mm: 0, width_mm: 9, height_mm: 9}}}
colour: red
""")
    shown = sigstation(path, "check-config", status=2)
    assert re.findall(r"config.yaml:(\d+): (\S+):", shown) == [
        ("1", "station.id"),
        ("1", "station.statedir"),
        ("3", "mqtt.port"),
        ("4", "mqtt.ca_file"),
        ("5", "mqtt.port"),
        ("6", "capture.source"),
        ("7", "verifier"),
        ("9", "policy.forgeries_accepted"),
        ("11", "policy.by_amount[0].forgeries_accepted"),
        ("11", "policy.by_amount[0].from_amount"),
        ("13", "forms.slip"),
        ("14", "forms.card"),
        ("15", "colour"),
    ]
    assert "did you mean state_dir?" in shown


@pytest.mark.parametrize("text", ["007", "no", "1.10", "1e3", "2024-01-01"])
def test_text_stays_as_typed(write, text):
    assert load_config(write(f"station: {{id: {text}}}")).station.id == text


def test_numbers_and_switches_as_people_type_them(write):
    text = "station: {id: a, shadow: Yes}\nmqtt: {port: '1884', protocol: 3.1.1, keepalive_s: 010, tls: 'false'}\n"
    config = load_config(write(text + "policy: {strangers_accepted: 1e-4, genuine_rejected: .02}\nbridge:\nkeys:"))
    mqtt, policy = config.mqtt, config.policy
    assert (config.station.shadow, mqtt.port, mqtt.protocol, mqtt.keepalive_s, mqtt.tls) == (
        True,
        1884,
        "3.1.1",
        10,
        False,
    )
    assert (policy.strangers_accepted, policy.genuine_rejected, config.bridge.buzzer) == (0.0001, 0.02, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(write, encoding):
    assert load_config(write(MINIMAL.replace("\n", "\r\n").encode(encoding))) == load_config(write(MINIMAL))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "empty"),
        ("station:\n\tid: a", 2, "tabs"),
        ("station: {id: a\nmqtt: {}", 2, "not YAML"),
        ("station:\n  id:a", 1, "space after each colon"),
        (b"station: {id: caf\xe9}", 1, "UTF-8"),
        ("[" * 5000, 1, "nested"),
        ("#" * 300_000, 1, "larger"),
        ("station: !!python/object/apply:os.system [id]", 1, "key: value"),
        ("station: {id: a}\npolicy: {forgeries_accepted: nan}", 2, "share"),
        ("station: {id: a}\ncapture: {source: scan-head}", 1, "bridge"),
        ("station: {id: a}\nmqtt: {tls: false, ca_file: ca.pem}", 2, "tls is false"),
        (
            "station: {id: a}\npolicy: {by_amount: [{currency: EUR, from_amount: 1, forgeries_accepted: 0.4}]}",
            2,
            "looser",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_names_its_cause(write, text, line, cause):
    (mistake,) = mistakes(write(text))
    assert (mistake.line, cause in mistake.problem) == (line, True)


def test_paths_and_forms(write, tmp_path, monkeypatch):
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", "/run/credentials/unit")
    (tmp_path / "blank.png").write_bytes(synthetic.blank())
    path = write("""\
station: {id: a, state_dir: state}
keys: {signing: "credential:signing"}
forms:
  slip: {width_mm: 90, height_mm: 50, blank: blank.png, zones: {a: {x_mm: 1, y_mm: 2, width_mm: 30, height_mm: 9}}}
""")
    config = load_config(path)
    assert (config.station.state_dir, config.keys.signing) == (
        tmp_path / "state",
        Path("/run/credentials/unit/signing"),
    )
    form = config.forms["slip"].load()
    assert (form.width_mm, form.zones["a"].y_mm, form.blank.dpi) == (90, 2, pytest.approx(256, abs=0.1))
    assert load_config(write(sigstation(path, "check-config", "--show"))) == config


@pytest.mark.parametrize(
    ("amount", "currency", "forgeries", "strangers"),
    [
        (None, None, 0.02, 0.001),
        (999, "EUR", 0.02, 0.001),
        (1000, "EUR", 0.01, 0.001),
        (5000, "eur", 0.005, 0.0001),
        (5000, "JPY", 0.02, 0.001),
        (1, "USD", 0.002, 0.0001),
        (1, None, 0.002, 0.0001),
    ],
)
def test_policy_by_amount(amount, currency, forgeries, strangers):
    limits = (
        AmountLimit(currency="EUR", from_amount=5000, forgeries_accepted=0.005, strangers_accepted=0.0001),
        AmountLimit(currency="EUR", from_amount=1000, forgeries_accepted=0.01),
        AmountLimit(currency="JPY", from_amount=900_000, forgeries_accepted=0.002),
    )
    config = PolicyConfig(forgeries_accepted=0.02, strangers_accepted=0.001, by_amount=limits)
    assert config.for_amount(amount, currency) == Policy(forgeries, strangers, config.genuine_rejected)
