"""A pasted picture, drawn afresh so that it is upright, small, and nothing but a picture."""

import base64
import warnings
from io import BytesIO

from PIL import Image, ImageOps

FORMATS = ["PNG", "JPEG", "GIF", "WEBP", "BMP"]
LONGEST_SIDE = 1800  # pixels, at which a page of handwriting is still easy to read


def as_jpeg(content: bytes) -> bytes | None:
    """None if it is damaged, of another format, or over Pillow's limit of 89 million pixels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", Image.DecompressionBombWarning)
            photo = Image.open(BytesIO(content), formats=FORMATS)
            photo.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            ink = ImageOps.exif_transpose(photo).convert("RGBA")
    except Exception:  # Pillow's decoders raise many kinds
        return None
    paper = Image.new("RGB", ink.size, _paper_for(ink))
    paper.paste(ink, mask=ink)
    stream = BytesIO()
    paper.save(stream, "JPEG", quality=80)
    return stream.getvalue()


def _paper_for(ink: Image.Image) -> str:
    """A tablet saves ink on a clear background, and in its dark theme the ink is white."""
    shades = ink.convert("L").histogram(mask=ink.getchannel("A"))
    is_all_pale = not any(shades[:200])
    return "black" if is_all_pale else "white"


def data_address(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
