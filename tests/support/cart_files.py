"""The ECG of `formats_files` in the formats of carts, monitors and watches."""

import base64
import binascii
import struct

import numpy as np

from sonocor.formats.recording import STANDARD_LEADS
from support.formats_files import COUNT, DIGITAL, FS, MV

LEAD_CODES = (1, 2, 61, 62, 63, 64, 3, 4, 5, 6, 7, 8)
QRS_ZONES = ((101, 140), (301, 340))
"""First and last samples, counted from 1."""


def _huffman(values):
    """By SCP-ECG's default table."""

    def code(value):
        if abs(value) <= 8:
            return "1" * abs(value) + "0" + ("" if value == 0 else "01"[value < 0])
        if abs(value) < 128:
            return f"1111111110{value & 0xFF:08b}"
        return f"1111111111{value & 0xFFFF:016b}"

    return np.packbits(np.array(list("".join(map(code, values.tolist()))), int)).tobytes()


def _scp_leads(leads, interval_us, packed, bimodal=False):
    if packed:
        leads = [_huffman(np.r_[lead[:2], np.diff(lead.astype(int), 2)]) for lead in leads]
    else:
        leads = [lead.astype("<i2").tobytes() for lead in leads]
    leads = [lead + bytes(len(lead) % 2) for lead in leads]
    sizes = struct.pack("<12H", *map(len, leads))
    return struct.pack("<2H2B", 5000, interval_us, 2 * packed, bimodal) + sizes + b"".join(leads)


def _decimated(lead):
    """Means of four outside the QRS zones."""
    edges = [0, *(at for first, last in QRS_ZONES for at in (first - 1, last)), COUNT - COUNT % 4]
    parts = np.split(lead[: edges[-1]], edges[1:-1])
    kept = [part if i % 2 else part.reshape(-1, 4).mean(axis=1) for i, part in enumerate(parts)]
    return np.concatenate(kept).round().astype(int)


def scp(folder, packed=True, subtracted=False, bimodal=False, span=(1, COUNT), spoil=None):
    """`spoil` may change the sections' bodies, by their numbers, before they are written."""

    def tagged(*pairs):
        return b"".join(struct.pack("<BH", tag, len(value)) + value for tag, value in pairs)

    beat, rhythm = DIGITAL[:, 100:140].astype(int), DIGITAL.astype(int)
    for first, last in QRS_ZONES * subtracted:
        rhythm[:, first - 1 : last] -= beat
    interval_us = 10**6 // FS
    sections = {
        1: tagged(
            *[
                (0, b"Example\0"),
                (1, b"Ada\0"),
                (2, b"P-17\0"),
                (8, b"\2"),
                (10, b"\0\0\0Sotalol\0"),
            ],
            *[(5, struct.pack("<H2B", 1961, 12, 4)), (25, struct.pack("<H2B", 2024, 3, 25))],
            *[(26, bytes([10, 30, 15])), (255, b"")],
        ),
        2: struct.pack("<H", 19999) * packed,
        3: bytes([12, 12 << 3 | 4 | subtracted])
        + b"".join(struct.pack("<IIB", *span, code) for code in LEAD_CODES),
        4: struct.pack("<3H", 40 * 1000 // FS, 20, 2)
        + b"".join(struct.pack("<H3I", 0, first, first + 19, last) for first, last in QRS_ZONES)
        + b"".join(struct.pack("<2I", *zone) for zone in QRS_ZONES),
        5: _scp_leads(beat, interval_us, packed),
        6: _scp_leads(map(_decimated, rhythm), 4 * interval_us, packed, True)
        if bimodal
        else _scp_leads(rhythm, interval_us, packed),
        7: struct.pack("<2B2H5H3h", 1, 0, 750, 750, 100, 200, 260, 350, 640, 45, -20, 29999)
        + struct.pack("<H3HBH", 0, 80, 80, 439, 1, 0),
        8: bytes(8) + b"\1" + tagged((1, b"Acute inferior infarct\0")),
    }

    if spoil:
        spoil(sections)

    def checked(data):
        return struct.pack("<H", binascii.crc_hqx(data, 0xFFFF)) + data

    def section(number, body, reserved=bytes(6)):
        body += bytes(len(body) % 2)
        return checked(struct.pack("<HI2B", number, 16 + len(body), 20, 20) + reserved + body)

    pointers, body = struct.pack("<HII", 0, 136, 7), b""
    for number in range(1, 12):
        data = section(number, sections[number]) if sections.get(number) else b""
        pointers += struct.pack("<HII", number, len(data), 143 + len(body) if data else 0)
        body += data
    body = section(0, pointers, b"SCPECG") + body
    (folder / "cart.scp").write_bytes(checked(struct.pack("<I", len(body) + 6) + body))
    return folder / "cart.scp"


def mfer(folder, order="<", lost=0):
    """Three frames of a second, with `lost` samples before the last, and a pressure channel."""

    def tag(number, value):
        size = bytes([len(value)]) if len(value) < 128 else b"\x84" + len(value).to_bytes(4)
        return bytes(number if isinstance(number, list) else [number]) + size + value

    def pack(form, *values):
        return struct.pack(order + form, *values)

    content = tag(0x40, b"MFR Monitoring Waveform".ljust(32)) + tag(1, bytes([order == "<"]))
    content += tag(0x81, b"Example^^Ada") + tag(0x82, b"P-17") + tag(0x84, b"\2")
    content += tag(0x83, pack("BHH2B", 62, 0, 1961, 12, 4))
    content += tag(0x85, pack("H5B", 2024, 3, 25, 10, 30, 15))
    content += tag(11, pack("Bbh", 1, -3, 4)) + tag(12, pack("Bbh", 0, -6, 5))
    content += tag(4, pack("H", 50)) + tag(5, bytes([13])) + tag(6, bytes([5]))
    for channel, code in enumerate(LEAD_CODES):
        content += tag([0x3F, channel], tag(9, pack("H", code)))
    pressure = tag(9, pack("H", 143)) + tag(12, pack("Bbh", 1, -1, 1)) + tag(4, pack("H", 25))
    content += b"\x3f\x0c\x80" + pressure + tag(11, pack("Bbh", 1, -3, 8)) + bytes(2)
    for second in range(3):
        blocks = DIGITAL[:, second * FS :][:, :FS].reshape(12, 5, 50).swapaxes(0, 1).reshape(5, -1)
        frame = np.hstack([blocks, np.full((5, 25), 900)]).astype(order + "i2").tobytes()
        content += tag(7, pack("i", second * FS + lost * (second == 2))) + tag(0x1E, frame)
    (folder / "monitor.mwf").write_bytes(content + b"\x80\0")
    return folder / "monitor.mwf"


def kardia(folder):
    def block(name, data):
        data = name + struct.pack("<I", len(data)) + data
        return data + struct.pack("<I", sum(data))

    content = b"ALIVE\0\0\0\5\0\0\0" + block(
        b"info", b"2024-03-25T10:30:15.2+01:00".ljust(264, b"\0")
    )
    content += block(b"fmt ", struct.pack("<BHHBH", 1, FS, 500, 0, 0))
    for mark, lead in zip(b" 23456789abc", DIGITAL, strict=True):
        content += block(b"ecg%c" % mark, (lead * 10).astype("<i2").tobytes())
    (folder / "kardia.atc").write_bytes(content)
    return folder / "kardia.atc"


def mortara(folder):
    channels = "".join(
        f'<CHANNEL OFFSET="0" BITS="16" FORMAT="SIGNED" UNITS_PER_MV="200" DURATION="{COUNT}" '
        f'SAMPLE_FREQ="{FS}" NAME="{name}" ENCODING="BASE64" '
        f'DATA="{base64.b64encode(lead.astype("<i2").tobytes()).decode()}"/>'
        for name, lead in zip(STANDARD_LEADS, DIGITAL, strict=True)
    )
    (folder / "eli.xml").write_text(
        '<?xml version="1.0"?><ECG ACQUISITION_TIME="20240325103015" VENT_RATE="80" AGE="62" '
        'AGE_UNITS="Y"><SUBJECT LAST_NAME="Example" FIRST_NAME="Ada" ID="P-17" GENDER="Female" '
        'DOB="19611204"/><AUTOMATIC_INTERPRETATION><STATEMENT TEXT="***ACUTE MI***"/>'
        '</AUTOMATIC_INTERPRETATION><TYPICAL_CYCLE PR_DURATION="160" QRS_DURATION="90" QT="380" '
        f'QTC="439" P_AXIS="45" QRS_AXIS="-20" T_AXIS="999"/>{channels}</ECG>'
    )
    return folder / "eli.xml"


def cardiosoft(folder, exercise=False):
    def tags(**values):
        return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())

    scale = tags(SampleRate=FS) + '<Resolution units="uVperLsb">5</Resolution>'
    leads = "".join(
        f'<WaveformData lead="{name}">{",".join(map(str, lead))},\n</WaveformData>'
        for name, lead in zip(STANDARD_LEADS, DIGITAL, strict=True)
    )
    whole = tags(SampleCountTotal=DIGITAL.size) + ",".join(map(str, DIGITAL.T.ravel()))
    whole = scale + tags(LeadOrder=", ".join(STANDARD_LEADS), FullDisclosureData=whole)
    content = tags(
        ObservationDateTime=tags(Hour=10, Minute=30, Second=15, Day=25, Month=3, Year=2024),
        PatientInfo=tags(
            PID="P-17",
            Name=tags(FamilyName="Example", GivenName="Ada"),
            BirthDateTime=tags(Day=4, Month=12, Year=1961),
            Gender="Female",
        ),
        Interpretation=tags(Diagnosis=tags(DiagnosisText="** ** ACUTE MI / STEMI ** **")),
        RestingECGMeasurements=tags(VentricularRate=80, PQInterval=160, QRSDuration=90)
        + tags(QTInterval=380, QTCInterval=439, PAxis=45, RAxis=-20, TAxis=""),
        **{"FullDisclosure": whole} if exercise else {"StripData": scale + leads},
    )
    (folder / "soft.xml").write_text(
        f'<?xml version="1.0" encoding="ISO8859-1" ?>\n<CardiologyXML>{content}</CardiologyXML>'
    )
    return folder / "soft.xml"


def line(x_mm, y_mm):
    points = [f"{x:.3f} {y:.3f}" for x, y in zip(*np.broadcast_arrays(x_mm, y_mm), strict=True)]
    return f"{points[0]} m " + "".join(f"{point} l " for point in points[1:]) + "S\n"


def words(text, x_mm=10, y_mm=10):
    return f"BT /F 3 Tf {x_mm} {y_mm} Td ({text}) Tj ET\n"


def pdf(path, pages, shrunk=1.0):
    """Pages of `line`s and `words`, ruled as ECG paper."""
    grid = "".join(line(x, [20, 190]) for x in range(10, 261, 5))
    grid += "".join(line([10, 260], y) for y in range(20, 191, 5))
    unit = 72 / 25.4 * shrunk
    kids = " ".join(f"{3 + 2 * i} 0 R" for i in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for number, page in enumerate(pages):
        stream = f"{unit} 0 0 {unit} 0 0 cm 0.1 w\n{grid}{page}"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 792 612]/Contents {4 + 2 * number} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
            f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
        ]
    body = "".join(f"{i} 0 obj\n{one}\nendobj\n" for i, one in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF\n")
    return path


def watch_pdf(folder, shrunk=1.0, scale="25 mm/s, 10 mm/mV, Lead I, 250Hz", mm_s=25):
    """Three rows with marks at the seconds, and a calibration pulse that runs into the first."""
    page = words("Ada Example", y_mm=208) + words(
        "Date of Birth: 4 Dec 1961 \\(Age 62\\)", y_mm=203
    )
    page += words("Recorded on 25 Mar 2024 at 10:30:15 AM", y_mm=198) + words(scale)
    for row, part in enumerate(np.split(MV[0], 3)):
        base = 160 - 45 * row
        x_mm, y_mm = 17 + np.arange(FS) * mm_s / FS, base + 10 * part
        if row == 0:
            x_mm = np.r_[10, 11, 11, 16, 16, 16.9, x_mm]
            y_mm = np.r_[base + 0.4 + np.array([0, 0, 10, 10, 0, 0]), y_mm]
        page += (
            line(x_mm, y_mm) + line(17, [base - 20, base - 18]) + words(f"{row}s", 17, base - 23)
        )
    return pdf(folder / "watch.pdf", [page], shrunk)
