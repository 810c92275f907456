"""How both Kafka clients are let in, and what their failures mean."""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaConsumer, KafkaProducer, errors

from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.settings import Kafka

LARGEST_RECORD_BYTES = 16 << 20


def tls_context(kafka: Kafka) -> ssl.SSLContext | None:
    """It checks the broker's certificate and host name."""
    if not kafka.encrypted:
        return None
    setting = "ca_file"
    try:
        context = ssl.create_default_context(cafile=kafka.ca_file)
        if kafka.cert_file:
            setting = "cert_file"
            context.load_cert_chain(kafka.cert_file, kafka.key_file, password="")
    except OSError as error:
        raise UserError(
            f"kafka.{setting}: cannot read {getattr(kafka, setting)}: {error.strerror}. "
            "It should be a PEM file, and a key should have no passphrase."
        ) from None
    return context


def password_of(kafka: Kafka) -> str:
    """The SASL password, which only the commands that reach Kafka need."""
    if kafka.password is None:
        raise UserError("kafka.username needs a password. Set WINNOW_KAFKA__PASSWORD.")
    return kafka.password.get_secret_value()


def client_options(kafka: Kafka) -> dict[str, Any]:
    """What each kafka-python client is given."""
    protocol = "SSL" if kafka.encrypted else "PLAINTEXT"
    options = {
        "bootstrap_servers": kafka.brokers,
        "bootstrap_timeout_ms": 5000,
        "security_protocol": f"SASL_{protocol}" if kafka.username else protocol,
        "ssl_context": tls_context(kafka),
    }
    if not kafka.username:
        return options
    return options | {
        "sasl_mechanism": kafka.mechanism,
        "sasl_plain_username": kafka.username,
        "sasl_plain_password": password_of(kafka),
    }


def reader(kafka: Kafka) -> Any:
    """A consumer in no group, which passes over aborted transactions."""
    return KafkaConsumer(
        **client_options(kafka), isolation_level="read_committed", enable_auto_commit=False
    )


def writer(kafka: Kafka, **options: int) -> Any:
    """A producer that may send winnow's largest records."""
    return KafkaProducer(**client_options(kafka), max_request_size=LARGEST_RECORD_BYTES, **options)


@contextmanager
def reaching(kafka: Kafka) -> Iterator[None]:
    """Put a failure of the broker into words."""
    try:
        yield
    except errors.AuthorizationError as error:
        raise UserError(f"Kafka at {kafka.bootstrap} refused: {error}. Check its ACLs.") from None
    except errors.KafkaError as error:
        raise ServerAway(
            f"Kafka at {kafka.bootstrap} failed: {error}. Is it running? "
            "Check kafka.bootstrap, and whether it wants kafka.tls or kafka.username.",
            "kafka",
        ) from None


@contextmanager
def logging_in(kafka: Kafka) -> Iterator[None]:
    """The same for a first connection, where a refusal is the user's to mend."""
    try:
        with reaching(kafka):
            yield
    except ServerAway:
        if refusal := asyncio.run(_refusal(kafka)):
            raise UserError(f"Cannot log in to Kafka at {kafka.bootstrap}: {refusal}") from None
        raise


async def _refusal(kafka: Kafka) -> str | None:
    """kafka-python raises a timeout whatever went wrong. One bare connection shows the cause."""
    from aiokafka import conn, errors

    options = client_options(kafka)
    host, port, _ = conn.get_ip_port_afi(options.pop("bootstrap_servers")[0])
    del options["bootstrap_timeout_ms"]
    try:
        (await conn.create_conn(host, port, request_timeout_ms=5000, **options)).close()
    except ssl.SSLCertVerificationError as error:
        return f"{error.verify_message}. Check kafka.ca_file, and the host in kafka.bootstrap."
    except (errors.SaslAuthenticationFailed, errors.UnsupportedSaslMechanismError) as error:
        return f"{error}. Check kafka.username, its password and kafka.mechanism."
    except (OSError, errors.KafkaError):
        pass
    return None
