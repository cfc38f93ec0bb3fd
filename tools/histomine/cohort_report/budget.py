"""How the page's 30 MB are shared out, whatever the size of the study. Bytes are counted before base64."""

GALLERY_BYTES = 8_000_000
VIEWER_BYTES = 5_000_000
THUMBNAIL_PIXELS = 8_000_000
OVERVIEW_PIXELS = 2_500_000
TABLE_CELLS = 400_000
SIDE_FOLDER_BYTES = 1_500_000_000

_PAGE_BYTES = 30_000_000 * 3 // 4
# What is not counted: the overview of the codewords, regions, nuclei, scripts and text.
_RESERVE_BYTES, _BYTES_A_SLIDE = 2_500_000, 500
# Once as it is shown, and once in full precision for the download.
_BYTES_A_CELL = 17


def gallery_bytes(picture_bytes: int, slides: int, cells: int) -> int:
    """The galleries get what the other pictures and the tables leave."""
    spent = _RESERVE_BYTES + picture_bytes + slides * _BYTES_A_SLIDE + min(cells, TABLE_CELLS) * _BYTES_A_CELL
    return min(max(_PAGE_BYTES - spent, GALLERY_BYTES // 8), GALLERY_BYTES)
