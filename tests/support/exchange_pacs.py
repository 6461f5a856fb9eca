"""Real DICOM peers for tests, from DCMTK and Orthanc, and pictures to send them."""

import json
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from pydicom import uid

from sonocor.demo.plaque import ultrasound_dataset
from sonocor.exchange.pacs import Pacs

_OPENSSL_SETTINGS = """[req]
distinguished_name = name
x509_extensions = authority
[name]
[authority]
basicConstraints = critical, CA:true
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid:always
"""
_PRINTED = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


@contextmanager
def storescp(folder, *options):
    """storescp cannot choose its interface, so it is handed each connection, as inetd would."""
    command = [dcmtk("storescp"), "--inetd", "-od", folder, *options]
    folder.mkdir()

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    subprocess.run(command, stdin=connection, cwd=folder.parent, timeout=60)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = threading.Thread(target=serve)
        server.start()
        try:
            yield Pacs("127.0.0.1", listener.getsockname()[1], "ARCHIVE")
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()


def dcmtk(program):
    """DCMTK's program of this name, and not pynetdicom's."""
    dcmdump = shutil.which("dcmdump")
    if not dcmdump:
        pytest.skip(f"needs DCMTK's {program}")
    return Path(dcmdump).with_name(program)


def storescu(port, *files, title="SCANNER", called="SONOCOR", options=()):
    """Send files to a receiver on loopback. Returns the status that each was answered with."""
    command = [dcmtk("storescu"), "-v", "-nh", "-aet", title, "-aec", called, *options]
    sent = subprocess.run([*command, "127.0.0.1", str(port), *files], **_PRINTED, timeout=120)
    return re.findall(r"Received Store Response \((.*)\)", sent.stdout)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def certificate(folder, name, host="IP:127.0.0.1"):
    """A self-signed certificate for the host, and its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    own, key = folder / f"{name}.crt", folder / f"{name}.key"
    subject = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={host}"]
    new = ["-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-keyout", key, "-out", own]
    settings = folder / f"{name}.cnf"  # a build for Windows may have none of its own
    settings.write_text(_OPENSSL_SETTINGS)
    subprocess.run(
        ["openssl", "req", "-config", settings, *new, *subject], check=True, capture_output=True
    )
    return str(own), str(key)


@contextmanager
def orthanc(folder, **settings):
    """Orthanc as a PACS that knows SONOCOR. It cannot choose its interface, so it is told to
    answer no one else, and its web server is off."""
    program = shutil.which("Orthanc") or shutil.which("Orthanc", path="/usr/sbin")
    if not program:
        pytest.skip("needs Orthanc")
    folder.mkdir()
    port = free_port()
    usual = {
        **dict.fromkeys(("StorageDirectory", "IndexDirectory"), str(folder)),
        **dict.fromkeys(("HttpServerEnabled", "DicomAlwaysAllowEcho"), False),
        **dict.fromkeys(("DicomAlwaysAllowStore", "SyncStorageArea"), False),
        "DicomAet": "ARCHIVE",
        "DicomPort": port,
        "DicomCheckModalityHost": True,
        "DicomModalities": {"sonocor": ["SONOCOR", "127.0.0.1", free_port()]},
    }
    (folder / "orthanc.json").write_text(json.dumps(usual | settings))
    with subprocess.Popen([program, folder / "orthanc.json"], **_PRINTED) as server:
        try:
            printed = ""
            while "Orthanc has started" not in printed:
                printed += (line := server.stdout.readline())
                assert line, printed
            threading.Thread(target=server.stdout.read, daemon=True).start()
            yield Pacs("127.0.0.1", port, "ARCHIVE", tls=bool(settings.get("DicomTlsEnabled")))
        finally:
            server.kill()


def scans(folder, count, patient_id="P-17", name="Example^Ada", side=120):
    """The pictures of one exam, as DICOM files."""
    folder.mkdir()
    study_uid, series_uid = (uid.generate_uid(entropy_srcs=[level, patient_id]) for level in "AB")
    for number in range(count):
        pixels = np.random.default_rng(number).integers(20, 90, (1, side, side), np.uint8)
        scan = ultrasound_dataset(pixels, 0.1)
        scan.PatientName, scan.PatientID, scan.StudyDate = name, patient_id, "20260506"
        scan.StudyInstanceUID, scan.SeriesInstanceUID = study_uid, series_uid
        scan.SOPInstanceUID = f"{series_uid[:50]}1.{number + 1}"
        scan.save_as(folder / f"{number:04}.dcm", enforce_file_format=True)
    return sorted(folder.iterdir())
