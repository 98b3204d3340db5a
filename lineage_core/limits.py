"""Every stated limit. docs/run-folders.md lists those that a pipeline can meet."""

MB = 1024**2
GB = 1024**3

JSON_BODY_BYTES = 1 * MB
UPLOAD_BYTES = 2 * GB
MANIFEST_BYTES = 4 * MB
FILE_BYTES = 2 * GB  # A stage is canonicalised in memory, which takes several times its file.
FILES_PER_FOLDER = 5_000
STAGES_PER_RUN = 1_000
COLUMNS_PER_STAGE = 1_000
ROWS_PER_FILE = 50_000_000  # Keeps a stage's block digests within one query's parameters.
KEY_COLUMNS = 32
KEY_BYTES = 4_096
CELL_BYTES = 16 * MB
NAME_LENGTH = 200  # Two names, in any script, still fit one PostgreSQL index entry.
STAGES_PER_WALK = 2_000  # A table that feeds itself has an ancestor for every past run.
PAGE_SIZE = 1_000
