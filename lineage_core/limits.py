"""Every stated limit. The manual gives each on the page of what it limits."""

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
EVENT_BYTES = 32 * MB  # Once inflated. Spark sends whole query plans.
EVENTS_PER_BATCH = 10_000
EVENT_FILE_BYTES = 2 * GB
DATASETS_PER_EVENT = 2_000  # On each side. SQLite folds so many within the clients' time-out.
EDGES_PER_EVENT = 1_000_000  # Inputs times outputs.
EDGES_PER_DECLARATION = 10_000  # These are stored one by one.
COUNT = 2**63 - 1
JSON_DEPTH = 200
LONG_NAME_LENGTH = 2_048  # Of a dataset or job in an event: an S3 key alone may take 1,024.
RUN_ID_LENGTH = 500  # In any script, it fits one PostgreSQL index entry.
REJECTIONS_KEPT = 1_000
STEPS_PER_WALK = 2_000
LINKS_PER_WALK = 500_000
PAGE_SIZE = 1_000
TEXT_LENGTH = 10_000  # Of a reason, a comment or a command.
DATASETS_PER_REQUEST = 1_000  # Asked of the gate, or paused by name.
ALERTS_PER_REQUEST = 100
TITLE_LENGTH = 300
CONTROLS_PER_STAGE = 10_000
