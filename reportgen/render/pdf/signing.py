"""PAdES signatures, by pyHanko, which is an optional extra."""

import io
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from reportgen.errors import UsageError

if TYPE_CHECKING:
    from pyhanko.sign.signers import SimpleSigner


class Certificate(NamedTuple):
    path: Path  # of a PKCS#12 file
    passphrase: str = ""


class Signature(NamedTuple):
    signer: str
    intact: bool  # the signed bytes are unchanged, and are the whole file
    trusted: bool  # the certificate leads to a trusted root


def _require_pyhanko(purpose: str) -> None:
    try:
        import pyhanko  # noqa: F401
    except ImportError:
        raise UsageError(f"{purpose} needs the `sign` extra. In reportgen's folder: pip install '.[sign]'") from None
    warnings.filterwarnings("ignore", module="pyhanko")  # about its own use of other libraries
    for name in ("pyhanko", "pyhanko_certvalidator"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # they log a traceback for what is only a finding here


def load_signer(certificate: Certificate) -> "SimpleSigner":
    _require_pyhanko("Signing")
    from pyhanko.sign.signers import SimpleSigner

    signer: SimpleSigner | None = SimpleSigner.load_pkcs12(
        certificate.path, passphrase=certificate.passphrase.encode() or None
    )
    if signer is None:
        raise UsageError(f"{certificate.path} cannot be opened: it is no PKCS#12 file, or the passphrase is wrong.")
    return signer


def sign(pdf: bytes, certificate: Certificate) -> bytes:
    signer = load_signer(certificate)
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import PdfSignatureMetadata, sign_pdf
    from pyhanko.sign.fields import SigSeedSubFilter

    details = PdfSignatureMetadata(field_name="Signature", subfilter=SigSeedSubFilter.PADES)
    signed = io.BytesIO()
    sign_pdf(IncrementalPdfFileWriter(io.BytesIO(pdf)), details, signer, output=signed)
    return signed.getvalue()


def signatures(pdf: bytes, trusted_roots: Sequence[Path]) -> list[Signature]:
    """Nothing is fetched, so revocation is not checked. With no roots given, the system's are used."""
    _require_pyhanko("Checking a signature")
    from pyhanko.keys import load_certs_from_pemder
    from pyhanko.pdf_utils.reader import PdfFileReader
    from pyhanko.sign.validation import validate_pdf_signature
    from pyhanko.sign.validation.status import SignatureCoverageLevel
    from pyhanko_certvalidator import ValidationContext

    try:
        roots = list(load_certs_from_pemder(trusted_roots))
    except (OSError, ValueError) as error:
        raise UsageError(f"--trust: a certificate cannot be read: {error}") from None
    context = ValidationContext(trust_roots=roots or None, allow_fetching=False)
    try:
        results = [validate_pdf_signature(each, context) for each in PdfFileReader(io.BytesIO(pdf)).embedded_signatures]
    except Exception:  # a changed byte can break the parser in any way, and each way means the same
        results = []
    covered = any(result.coverage == SignatureCoverageLevel.ENTIRE_FILE for result in results)
    return [
        Signature(
            result.signing_cert.subject.human_friendly,
            intact=result.intact and result.valid and covered and bool(result.docmdp_ok is not False),
            trusted=result.trusted,
        )
        for result in results
    ] or [Signature("an unreadable signer", intact=False, trusted=False)]
