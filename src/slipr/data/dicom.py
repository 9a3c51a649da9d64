"""DICOM files: the few header fields that slipr uses, and the picture. Import this only on need."""

import warnings
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, pixel_array
from pydicom.pixels.utils import get_j2k_parameters

from slipr.data import codec_process, limits
from slipr.data.dicom_display import displayed
from slipr.data.tones import to_eight_bits
from slipr.errors import UnreadableImage

# pydicom's warnings quote header values.
warnings.filterwarnings("ignore", module=r"pydicom(\.|$)")

_FIELDS = ["SOPClassUID", "PatientID", "ViewPosition", "SOPInstanceUID", "Rows", "NumberOfFrames"]
_PILLOW_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEG2000, uid.JPEG2000Lossless)
_GDCM_SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes)


@dataclass(frozen=True, repr=False)
class Header:
    is_image: bool = True  # a damaged file counts as one, so that it shows up as skipped
    patient: str = ""
    view: str = ""
    instance: str = ""
    frames: int = 1
    key: str = ""  # the value of the tag that was asked for


def read_header(file: Path, tag: str | None = None) -> Header:
    try:
        wanted = [*_FIELDS, tag] if tag else _FIELDS
        dicom = pydicom.dcmread(file, force=True, stop_before_pixels=True, specific_tags=list(wanted))
        cells = {name: str(dicom.get(name) or "").strip() for name in wanted}
        return Header(
            is_image=not _is_document(dicom),
            patient=cells["PatientID"],
            view=cells["ViewPosition"],
            instance=cells["SOPInstanceUID"],
            frames=_frames(dicom),
            key=cells[tag] if tag else "",
        )
    except Exception:  # reading the pixels will name the cause
        return Header()


def read_dicom(file: Path, size: int) -> tuple[np.ndarray, tuple[int, int]]:
    """The 8-bit picture, perhaps reduced towards `size`, and its full width and height."""
    try:
        dicom = pydicom.dcmread(file, force=True, defer_size="1 MB")
        if _is_document(dicom):
            raise UnreadableImage("a DICOM report or index, not an image")
        if not any(name in dicom for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
            raise UnreadableImage("the DICOM file has no pixel data; it may be truncated")
        limits.check_pixels(dicom.Columns, dicom.Rows)
        if _frames(dicom) > limits.MAX_FRAMES:
            raise UnreadableImage(f"the DICOM file is over the limit of {limits.MAX_FRAMES:,} frames")
        frame = _frames(dicom) // 2
        pixels = _decode(dicom, file, frame, size)
        if dicom.PhotometricInterpretation == "PALETTE COLOR":
            pixels = apply_color_lut(pixels, dicom)[..., :3]
        shown = to_eight_bits(pixels) if pixels.ndim == 3 else displayed(pixels, dicom, frame)
        return shown, (dicom.Columns, dicom.Rows)
    except UnreadableImage:
        raise
    except Exception:  # the decoder's own message may quote the header
        raise UnreadableImage("the DICOM file is truncated or damaged") from None


def _is_document(dicom: pydicom.Dataset) -> bool:
    kind = dicom.get("SOPClassUID") or dicom.file_meta.get("MediaStorageSOPClassUID")
    return "Rows" not in dicom and bool(kind) and kind.type == "SOP Class" and "Image" not in kind.name


def _frames(dicom: pydicom.Dataset) -> int:
    return max(1, int(dicom.get("NumberOfFrames") or 1))


def _decode(dicom: pydicom.Dataset, file: Path, frame: int, size: int) -> np.ndarray:
    if not dicom.file_meta.get("TransferSyntaxUID"):
        implicit, little_endian = dicom.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
        dicom.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    syntax = dicom.file_meta.TransferSyntaxUID
    if syntax in _GDCM_SYNTAXES:
        pixels = codec_process.decode("DICOM", file, limits.MAX_DECODING_SECONDS, frame)
        if pixels is None:
            raise UnreadableImage("the DICOM file's compressed pixels are damaged")
        return pixels
    if syntax in _PILLOW_SYNTAXES:
        reduced = _decode_reduced(dicom, frame, size)
        return pixel_array(dicom, index=frame, decoding_plugin="pillow") if reduced is None else reduced
    if syntax == uid.RLELossless or syntax in uid.UncompressedTransferSyntaxes:
        return pixel_array(dicom, index=frame)
    raise UnreadableImage("the DICOM file uses a compression that slipr does not read")


def _decode_reduced(dicom: pydicom.Dataset, frame: int, size: int) -> np.ndarray | None:
    """A large unsigned grey frame at a fraction of its size and cost; None for any other."""
    halvings = min(3, (min(dicom.Rows, dicom.Columns) // size).bit_length() - 1)
    if halvings < 1 or dicom.PixelRepresentation or not dicom.PhotometricInterpretation.startswith("MONO"):
        return None
    encoded = get_frame(dicom.PixelData, frame, number_of_frames=_frames(dicom))
    image = Image.open(BytesIO(encoded), formats=["JPEG", "JPEG2000"])
    if image.size != (dicom.Columns, dicom.Rows) or image.mode not in ("L", "I;16"):
        return None
    if image.format == "JPEG":
        image.draft(None, (size, size))
        return np.asarray(image)
    stream = get_j2k_parameters(encoded)
    if not stream or stream["is_signed"]:
        return None
    # Pillow rounds a reduced size to the nearest and the codec rounds it up; they must agree.
    while any(0 < side % 2**halvings < 2 ** (halvings - 1) for side in image.size):
        halvings -= 1
    image.reduce = halvings  # type: ignore[method-assign, assignment]
    try:
        image.load()
    except OSError:  # the file holds fewer resolutions
        return None
    pixels = np.asarray(image)
    return pixels >> (8 * pixels.itemsize - int(stream["precision"]))
