"""How the page's 30 MB are shared out, whatever the size of the study. Bytes are counted before base64."""

GALLERY_BYTES = 8_000_000
VIEWER_BYTES = 5_500_000
THUMBNAIL_PIXELS = 10_000_000
OVERVIEW_PIXELS = 2_500_000
TABLE_CELLS = 400_000
SIDE_FOLDER_BYTES = 1_500_000_000
