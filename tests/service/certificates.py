"""A throwaway certificate authority."""

import ipaddress
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """Writes NAME.pem and NAME.key into the folder, for itself and for each name that it is asked to issue."""

    def __init__(self, folder, name="ca"):
        self.folder, self.name, self.key = folder, name, ec.generate_private_key(ec.SECP256R1())
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self._write(name, self.key, x509.BasicConstraints(True, None), signs_certificates)

    def issue(self, name):
        loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
        self._write(name, ec.generate_private_key(ec.SECP256R1()), loopback)

    def _write(self, name, key, *extensions):
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={text}") for text in (self.name, name))
        now, day = datetime.now(UTC), timedelta(1)
        builder = x509.CertificateBuilder(
            issuer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        for extension in (
            *extensions,
            x509.SubjectKeyIdentifier.from_public_key(key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self.key.public_key()),
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        (self.folder / f"{name}.pem").write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(PEM))
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (self.folder / f"{name}.key").write_bytes(private)
