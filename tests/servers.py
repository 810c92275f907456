"""Real servers that a test can stop and start again."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import psycopg
from kafka import KafkaAdminClient
from kafka.admin import UserScramCredentialUpsertion

from tests.processes import ROOT, free_port, get, listening, need, running, wait_for

USER, PASSWORD = "operator", "a pass, with = and spaces"


@contextmanager
def alone_with_maven():
    """Two first runs of Maven at once would spoil its downloads."""
    with (Path(tempfile.gettempdir()) / f"winnow-{os.getuid()}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Server(ExitStack):
    def _run(self, command, log, **options):
        self.process = self.enter_context(running(command, log, **options))

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.wait(60)


class Broker(Server):
    """With a plain listener, one for TLS with client certificates, and one for SCRAM over TLS."""

    def __init__(self, folder):
        need("java", "mvn", "openssl")
        super().__init__()
        self.folder, self.port = folder, free_port()
        self.plain, self.tls, self.scram = (
            f"127.0.0.1:{port}" for port in (self.port, free_port(), free_port())
        )
        self.certificate, self.key = self_signed(folder, "broker")
        (folder / "both.pem").write_text(self.key.read_text() + self.certificate.read_text())
        (folder / "extra.properties").write_text(
            f"listeners+=SSL://{self.tls},SASL_SSL://{self.scram}\n"
            f"ssl.keystore.type=PEM\nssl.keystore.location={folder}/both.pem\n"
            f"ssl.truststore.type=PEM\nssl.truststore.location={self.certificate}\n"
            "listener.name.ssl.ssl.client.auth=required\n"
            # As in Kafka 3, which takes any stamp.
            f"log.message.timestamp.after.max.ms={2**62}\n"
            "sasl.enabled.mechanisms=SCRAM-SHA-512\n"
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config="
            "org.apache.kafka.common.security.scram.ScramLoginModule required;\n"
        )

    def start(self):
        with alone_with_maven():
            self._run([ROOT / "deploy/kafka/run", self.folder, self.port], self.folder / "log")
            wait_for(lambda: (self.folder / "classpath").exists() or self._ended(), 400)
        wait_for(lambda: listening(self.port) or self._ended(), 120)
        assert not self._ended(), (self.folder / "log").read_text()

    def start_strictly(self):
        """With ACLs, and like a hosted broker with a policy against records over 8 MiB."""
        need("javac")
        self.start()
        self.stop(signal.SIGKILL)
        options = ["-proc:none", "-cp", (self.folder / "classpath").read_text()]
        source = Path(__file__).with_name("SizePolicy.java")
        subprocess.run(["javac", *options, "-d", self.folder / "plugins", source], check=True)
        with (self.folder / "extra.properties").open("a") as settings:
            settings.write(
                "create.topic.policy.class.name=SizePolicy\n"
                "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\n"
                "allow.everyone.if.no.acl.found=true\n"
            )
        self.start()

    def admin(self):
        return closing(KafkaAdminClient(bootstrap_servers=self.plain))

    def add_user(self):
        with self.admin() as admin:
            user = UserScramCredentialUpsertion(USER, "SCRAM-SHA-512", PASSWORD)
            admin.alter_user_scram_credentials([user])

    def topics(self):
        """Settings for topics and a group that no other test uses."""
        name = f"t{uuid4().hex[:8]}"
        return {"bootstrap": self.plain, "prefix": name, "group": name, "partitions": 2}

    def _ended(self):
        return self.process.poll() is not None


def self_signed(folder, name):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = "req -x509 -newkey rsa:2048 -nodes -days 2 -addext subjectAltName=IP:127.0.0.1"
    files = ["-subj", f"/CN={name}", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    return certificate, key


class Postgres(Server):
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        self._initdb = debian[-1] / "initdb" if debian else shutil.which("initdb") or "initdb"
        need(self._initdb)
        super().__init__()
        # PostgreSQL will not run as root, and its own user cannot enter pytest's folders.
        user = {"user": "postgres"} if os.geteuid() == 0 else {}
        self.folder, self.port = (
            Path(self.enter_context(tempfile.TemporaryDirectory())),
            free_port(),
        )
        self.url, self._as = (
            f"postgresql://winnow@127.0.0.1:{self.port}",
            user | {"cwd": self.folder},
        )
        if user:
            shutil.chown(self.folder, **user)
        options = ["--auth=trust", "--username=winnow", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [self._initdb, "data", *options], check=True, capture_output=True, **self._as
        )

    def start(self):
        (log := self.folder / "log").write_text("")
        options = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", self.folder]
        self._run([Path(self._initdb).with_name("postgres"), *options], log, **self._as)
        self.callback(self.process.send_signal, signal.SIGINT)  # SIGTERM would wait for clients.
        wait_for(lambda: "ready to accept" in log.read_text())

    def database(self):
        """The address of a new, empty one."""
        name = f"d{uuid4().hex[:8]}"
        with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self.url}/{name}"


@contextmanager
def prometheus(folder, *ports):
    """Scrapes these ports each second. Yields a function from a query to its values."""
    need("prometheus")
    targets, port = [{"targets": [f"127.0.0.1:{port}" for port in ports]}], free_port()
    settings = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [{"job_name": "winnow", "static_configs": targets}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(settings))

    def ask(query):
        status, text = get(port, f"/api/v1/query?query={quote(query)}")
        assert status == 200, text
        return [float(row["value"][1]) for row in json.loads(text)["data"]["result"]]

    options = [f"--web.listen-address=127.0.0.1:{port}", "--storage.tsdb.path=data"]
    command = ["prometheus", "--config.file=prometheus.yml", *options]
    with running(command, folder / "prometheus.log", cwd=folder):
        wait_for(lambda: listening(port) and get(port, "/-/ready")[0] == 200)
        yield ask
