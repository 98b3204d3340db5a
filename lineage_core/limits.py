"""Every stated limit. docs/reference/limits.md gives each, and a test keeps the two alike."""

MB = 1024**2
GB = 1024**3

# Requests
JSON_BODY_BYTES = 1 * MB  # Also of a form, and of any body that has no limit of its own.
HEADER_BYTES = MB // 4  # With the address. A key may travel in it, percent-encoded.
CONNECTIONS = 500  # With a spooled body each, they stay within the usual 1,024 open files.
JSON_DEPTH = 200
JSON_CONTAINERS = 2_000_000
PAGE_SIZE = 1_000
REQUESTS_PER_MINUTE = 30_000  # Of one token or person: so many reads, and so many writes.
STRANGERS_PER_MINUTE = 1_200
TRACES_WAITING = 500  # Of one token or person.
SIGN_IN_MINUTES = 15  # Over which wrong passwords are counted.
FAILURES_PER_NAME = 10
FAILURES_PER_ADDRESS = 100  # A whole office may share one.

# Names and text
NAME_LENGTH = 200  # Two names, in any script, still fit one PostgreSQL index entry.
LONG_NAME_LENGTH = 2_048  # Of a dataset or job in an event: an S3 key alone may take 1,024.
RUN_ID_LENGTH = 500  # In any script, it fits one PostgreSQL index entry.
TITLE_LENGTH = 300
TEXT_LENGTH = 10_000  # Of a reason, a comment or a command.
COUNT = 2**63 - 1

# Run folders
UPLOAD_BYTES = 2 * GB
MANIFEST_BYTES = 4 * MB
FILE_BYTES = 2 * GB  # A stage is canonicalised in memory, which takes several times its file.
FOLDER_BYTES = 16 * GB  # A file counts each time that it is named.
FILES_PER_FOLDER = 5_000
PATH_LENGTH = 1_024
STAGES_PER_RUN = 1_000
COLUMNS_PER_STAGE = 1_000
ROWS_PER_FILE = 50_000_000  # Keeps a stage's block digests within one query's parameters.
KEY_COLUMNS = 32
KEY_BYTES = 4_096
CELL_BYTES = 16 * MB
LINE_LENGTH = 32 * MB
TITLE_AND_HEADER_LENGTH = 1 * MB
CONTROLS_PER_STAGE = 10_000

# Events and column lineage
EVENT_BYTES = 32 * MB  # Once inflated. Spark sends whole query plans.
EVENTS_PER_BATCH = 10_000
EVENT_FILE_BYTES = 2 * GB
DATASETS_PER_EVENT = 2_000  # On each side. SQLite folds so many within the clients' time-out.
EDGES_PER_EVENT = 1_000_000  # Inputs times outputs.
EDGES_PER_DECLARATION = 10_000  # These are stored one by one.
EDGES_PER_DERIVATION = 200_000  # A filter counts once for each column.
DOCUMENT_BYTES = 16 * MB  # Of column lineage, in dplyneage's format.
SQL_LENGTH = 100_000  # Of a query that the server parses for its column lineage.
SQL_STEPS = 10_000_000  # Calls, in parsing and following one. Other events wait meanwhile.
REJECTIONS_KEPT = 1_000

# Other files and batches
DECLARED_FILE_BYTES = 8 * MB
DECLARED_PER_FILE = 20_000
YAML_DEPTH = 12
YAML_VALUES = 40 * DECLARED_PER_FILE  # A mapping has at most 15 fields, each with its name.
READ_LOG_BYTES = 64 * MB  # Once inflated. It is compared while the sender waits.
LINES_PER_READ_LOG = 1_000_000
READERSHIPS_PER_LOG = 50_000  # Distinct pairs of reader and table.
ENTITY_TYPE_LENGTH = 100
ENTITY_ID_LENGTH = 500  # With its type, in any script, it fits one PostgreSQL index entry.
ENTITY_BATCH_BYTES = 16 * MB
ENTITY_BATCH_ITEMS = 10_000  # Links, events or reports. SQLite's one writer is held meanwhile.
EXCEPTION_ROWS = 10_000  # Kept of one backfill or migration.
EXCEPTION_FILE_BYTES = 16 * MB
MAPPED_FIELDS = 2_000
DATASETS_PER_REQUEST = 1_000  # Asked of the gate, or paused by name.
ALERTS_PER_REQUEST = 100
CONSUMERS_PER_PLAN = 10_000
PINNED_PERIODS = 100
RETENTION_DAYS = 36_500
VALUES_PER_ERASURE = 10_000

# Walks
STEPS_PER_WALK = 2_000
LINKS_PER_WALK = 500_000
STAGES_PER_WALK = 2_000  # A table that feeds itself has an ancestor for every past run.
STAGES_PER_JOURNEY = 200
RUN_GENERATIONS = 10  # Of parents and children. A DAG that triggers itself has no end of them.
RUNS_PER_QUESTION = 200  # Asked whether they covered a time.
